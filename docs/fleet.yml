# Assess every host from memory, gather the JSON reports, and end with one table. See fleet.md.
# The hosts get only `raw` and `script`, which need no Python there.
- name: Assess the disks of every host
  hosts: all
  gather_facts: false
  vars:
    genie_pyz: "{{ playbook_dir }}/../genie.pyz"
    genie_standalone: "{{ playbook_dir }}/../genie-{{ machine }}"
    genie_reports: "{{ playbook_dir }}/../reports"
    genie_memory: /dev/shm
    genie_path: ""
  tasks:
    - name: Work in memory, because the disk may be full
      ignore_unreachable: true # such a host gets its row too
      vars:
        ansible_remote_tmp: "{{ genie_memory }}"
        pythons: "{{ [genie_python] if genie_python is defined else ['python3'] + newer }}"
        newer: "{{ range(11, 20) | map('string') | map('regex_replace', '^', 'python3.') | list }}"
        fit: "import sys, bz2, ctypes, lzma, sqlite3, zlib; sys.exit(sys.version_info < (3, 11))"
        machine: "{{ probed.stdout | default('') | regex_search('(?<=genie-machine=)[a-z0-9_]+') | default('', true) }}"
        python: "{{ probed.stdout | default('') | regex_search('(?<=genie-python=).*') | default('', true) | trim }}"
        build: "{{ genie_pyz if python else genie_standalone }}"
      block:
        - name: Look for a Python that is new enough
          ansible.builtin.raw: sh -c {{ probe | quote }}
          vars:
            probe: >-
              for python in {{ pythons | map('quote') | join(' ') }} ''; do
              "$python" -IB -c {{ fit | quote }} 2>/dev/null && break; done;
              echo "genie-machine=$(uname -m) genie-python=$python"
          register: probed
          changed_when: false
          failed_when: false

        - name: Assess
          ansible.builtin.script:
            # Through cat, so that genie sees no terminal and draws no progress.
            cmd: >-
              {{ build | quote }} --assess --json --read-only
              {{ ('-- ' ~ genie_path | quote) if genie_path else '' }} </dev/null 2>&1 | cat
            executable: "{{ (python | quote ~ ' -IB') if python else omit }}"
          when: machine != '' and build is file
          register: assessed
          changed_when: false
          failed_when: false

        - name: Read the report, after whatever a login script printed
          vars:
            failed_step: "{{ assessed if machine else probed }}"
            trouble: >-
              {{ 'needs the file ' ~ build | realpath if machine and build is not file else
                 failed_step.stdout | default(failed_step.msg, true) | default('no answer') }}
          ansible.builtin.set_fact:
            genie_report: >-
              {{ assessed.stdout | default('') | regex_search('[{]"schema".*[}]') | default('{}', true) | from_json
                 or {'status': 'error', 'error': (trouble | trim).splitlines() | last} }}

    - name: Keep the reports on this machine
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
          run_once: true

        - name: Save the report
          ansible.builtin.copy:
            content: "{{ genie_report | to_nice_json }}"
            dest: "{{ genie_reports }}/{{ inventory_hostname }}.json"
            mode: "0600"

    - name: Make each host's row
      vars:
        volumes: "{{ genie_report.volumes | default([]) }}"
        percents: "{{ volumes | map(attribute='used_percent') | list + volumes | map(attribute='inodes_used_percent') | select | list }}"
        proposals: "{{ genie_report.proposals | default([]) }}"
        safe: "{{ proposals | selectattr('verdict', 'eq', 'auto') | sum('bytes') }}"
        yours: "{{ proposals | rejectattr('verdict', 'eq', 'auto') | sum('bytes') }}"
      ansible.builtin.set_fact:
        genie_row:
          host: "{{ inventory_hostname }}"
          order: "{{ 'room %06.2f' % (100 - percents | max) if percents else 'unknown' }}"
          full: "{{ '%.0f%%' % (percents | max) if percents else '?' }}"
          can_go: >-
            {{ '?' if 'error' in genie_report else
               '%s safely, %s if you agree' % (safe | int | filesizeformat(true), yours | int | filesizeformat(true)) }}
          cause: "{{ genie_report.error | default(genie_report.top_cause.summary) | default('nothing stands out') }}"

    - name: End with the table, whichever hosts failed
      block:
        - name: Mark each host that genie could not assess
          ansible.builtin.fail:
            msg: "{{ genie_report.error }}"
          when: "'error' in genie_report"
      always:
        - name: Sum up the fleet, fullest first
          run_once: true
          vars:
            rows: >-
              {{ [{'host': 'host', 'full': 'full', 'can_go': 'what can go', 'cause': 'top cause'}]
                 + ansible_play_hosts_all | map('extract', hostvars) | selectattr('genie_row', 'defined')
                   | map(attribute='genie_row') | sort(attribute='order') }}
            line: >-
              %-{{ rows | map(attribute='host') | map('length') | max }}s
              %5s  %-{{ rows | map(attribute='can_go') | map('length') | max }}s  %s
          ansible.builtin.debug:
            msg: >-
              {% set lines = [] %}
              {%- for row in rows %}{% set _ = lines.append(line % (row.host, row.full, row.can_go, row.cause)) %}{% endfor %}
              {{- lines }}
