"""A Hermes home with memory, skills and a FILESYSTEM.md."""

import os
import subprocess

# As the original script writes it: later keys sit two spaces too deep, and never_touch has no ids.
ORIGINAL_FILESYSTEM_MD = """\
# FILESYSTEM.md

My own note: the photos are on the NAS.

## Cleanup manifest

```yaml
# cleanup-manifest

tier_1_safe:
  - id: state-snapshots
      path: ~/.hermes/state-snapshots
      description: Rollback points: old ones
      max_age_days: 7
      action: delete_dirs
      pattern: state-snapshots/*/

  - id: renders
      path: ~/renders
      max_age_days: 3
      action: delete_files
      pattern: renders/*.png

tier_2_low_risk:
  # (none)

tier_3_analysis_only:
  # (none)

never_touch:
  - path: commons/db/chronicle
      reason: live data
  - path: auth.json
      reason: live data

```

## Directory map

Generated from filesystem walk at 2026-01-01 00:00 UTC:

### /root/.hermes

```
  long-gone/  (1.0 GB)
```

---
"""


def home_of(machine, name="~/.hermes"):
    path = str(machine.folder(name))
    return machine.host().home_of(path)


def skill(machine, place, description="", name=None, days=0):
    text = f"---\nname: {name or os.path.basename(place)}\ndescription: {description}\n---\nBody\n"
    return machine.file(f"~/.hermes/skills/{place}/SKILL.md", text, days).parent


def git(folder, *words):
    settings = ("user.name=Test", "user.email=test@example.invalid", "safe.directory=*")
    argv = ["git", *(word for setting in settings for word in ("-c", setting)), "-C", folder, *words]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(argv, env=env, check=True, capture_output=True, text=True).stdout


def give(top, uid):
    for path in (top, *top.rglob("*")):
        os.chown(path, uid, uid, follow_symlinks=False)
