# Assess every host from memory and gather the JSON reports. See fleet.md.
- name: Assess the disks of every host
  hosts: all
  gather_facts: false
  vars:
    genie_pyz: "{{ playbook_dir }}/../genie.pyz"
    genie_reports: "{{ playbook_dir }}/../reports"
    genie_memory: /dev/shm
    genie_path: ""
  tasks:
    - name: Work in memory, because the disk may be full
      vars:
        ansible_remote_tmp: "{{ genie_memory }}"
        ansible_python_interpreter: "{{ genie_python | default('python3') }}"
      environment:
        TMPDIR: "{{ genie_memory }}" # where Ansible unpacks its modules
      block:
        - name: Make a private folder
          ansible.builtin.tempfile:
            path: "{{ genie_memory }}"
            prefix: genie.
            state: directory
          register: folder
          changed_when: false

        - name: Copy genie there
          ansible.builtin.copy:
            src: "{{ genie_pyz }}"
            dest: "{{ folder.path }}/genie.pyz"
            mode: "0600"
          changed_when: false

        - name: Assess
          ansible.builtin.command:
            argv: >-
              {{ [ansible_python_interpreter, '-I', folder.path ~ '/genie.pyz', '--assess', '--json', '--read-only']
                 + (['--', genie_path] if genie_path else []) }}
          register: assessed
          changed_when: false
          failed_when: not assessed.stdout # genie reports its own failures in the JSON
      always:
        - name: Remove the folder
          ansible.builtin.file:
            path: "{{ folder.path }}"
            state: absent
          when: folder.path is defined
          changed_when: false

    - name: Keep the report on this machine
      delegate_to: localhost
      become: false
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        ansible_remote_tmp: "{{ lookup('config', 'DEFAULT_LOCAL_TMP') }}"
      environment:
        TMPDIR: "{{ ansible_remote_tmp }}" # /tmp may be on the full disk
      block:
        - name: Make the folder for the reports
          ansible.builtin.file:
            path: "{{ genie_reports }}"
            state: directory
            mode: "0700"

        - name: Save the report
          ansible.builtin.copy:
            content: "{{ assessed.stdout }}"
            dest: "{{ genie_reports }}/{{ inventory_hostname }}.json"
            mode: "0600"

    - name: Sum up
      vars:
        report: "{{ assessed.stdout | from_json }}"
        fullest: "{{ report.volumes | default([]) | map(attribute='used_percent') | max | default('?') }}"
        safe: "{{ report.proposals | default([]) | selectattr('verdict', 'eq', 'auto') | sum('bytes') }}"
        summary: >-
          {{ report.status }}: fullest volume {{ fullest }}%,
          up to {{ safe | int | filesizeformat(true) }} can go safely
      ansible.builtin.debug:
        msg: "{{ report.error if 'error' in report else summary }}"
      failed_when: assessed.rc != 0
