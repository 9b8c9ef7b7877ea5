name: Codex
family: Agents
roots:
  paths: [~/.codex]
  variables: [CODEX_HOME]
places:
  - paths: [$ROOT/auth.json, $ROOT/.credentials.json]
    class: protected
    verdict: never
    what: Codex's credentials
    consequence: They are small, and losing them can lock you out.

  - paths: [$ROOT/sessions, $ROOT/archived_sessions, $ROOT/history.jsonl]
    class: protected
    verdict: guarded
    what: Codex's transcripts
    consequence: They may be the only copy of those conversations, which can then no longer be resumed.

  - paths: [$ROOT/config.toml, $ROOT/AGENTS.md, $ROOT/memories, $ROOT/skills, $ROOT/prompts]
    class: protected
    verdict: guarded
    what: Codex's settings, memory or skills
    consequence: They may be the only copy.

  - paths: [$ROOT/log]
    class: log
    verdict: owner
    what: Codex's logs
    consequence: What it recorded is gone for good.
