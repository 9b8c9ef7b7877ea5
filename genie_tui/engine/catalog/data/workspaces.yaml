# Vellum's workspace and aioson's folders. The rules in ../workspaces/ propose what may go from them.
# docs/architecture.md explains the keys.

- paths: [$VELLUM]
  class: protected
  verdict: never
  only_itself: true
  what: Vellum's workspace
  consequence: Open it and remove what is inside.

- paths: [$VELLUM/data/db/assistant*.db, $VELLUM/data/db/assistant*.db-wal, $VELLUM/data/db/assistant*.db-shm,
          $VELLUM/data/db/assistant*.db-journal, $VELLUM/data/db/assistant.db, $VELLUM/data/qdrant]
  class: live-db
  verdict: never
  what: Vellum's live database
  consequence: genie --analyze shows what fills it; only Vellum's own retention can shrink it.

- paths: [$VELLUM/config.json, $VELLUM/.env, $VELLUM/protected, $VELLUM/data/credentials, $VELLUM/.backup.key,
          ~/.vellum/protected, ~/.vellum/.env]
  class: protected
  verdict: never
  what: Vellum's credentials or settings
  consequence: They are small, and the assistant cannot work without them.

- paths: [$VELLUM/conversations]
  class: protected
  verdict: guarded
  what: Vellum's conversation records
  consequence: They may be the only copy of those conversations and their attachments.

- paths: [$VELLUM/memory, $VELLUM/journal, $VELLUM/data/reflections, $VELLUM/pkb, $VELLUM/users,
          $VELLUM/prompts, $VELLUM/*.md]
  class: protected
  verdict: guarded
  what: the assistant's memory and knowledge
  consequence: The assistant forgets it, for good.

- paths: [$VELLUM/skills, $VELLUM/data/apps, $VELLUM/apps, $VELLUM/plugins, $VELLUM/hooks, $VELLUM/migrations]
  class: protected
  verdict: guarded
  what: the source of the assistant's skills, apps or migrations
  consequence: It may be the only copy of that source.

- paths: [$VELLUM/data/*, $VELLUM/bin, $VELLUM/external, $VELLUM/procs, $VELLUM/signals]
  class: protected
  verdict: guarded
  what: Vellum's own state or programs
  consequence: The assistant may depend on it, and it is gone for good.

- paths: [$VELLUM/data/logs, $VELLUM/logs]
  class: log
  verdict: owner
  what: Vellum's logs
  consequence: What it recorded is gone for good.

- paths: [$VELLUM/embedding-models]
  class: cache
  verdict: owner
  whole: true
  what: the embedding model and runtime that Vellum downloaded
  consequence: Memory search may fail until Vellum has downloaded them again.

- paths: ["**/.aioson/runtime/aios.sqlite", "**/.aioson/runtime/aios.sqlite-wal",
          "**/.aioson/runtime/aios.sqlite-shm", "**/.aioson/runtime/aios.sqlite-journal"]
  class: live-db
  verdict: never
  what: aioson's live database
  consequence: Shrink it with aioson runtime:prune . --older-than=30 --compact.

- paths: ["**/.aioson/runtime/context-search.sqlite", "**/.aioson/runtime/live", "**/.aioson/runtime/.sessions",
          "**/.aioson/runtime/checkpoints"]
  class: protected
  verdict: guarded
  what: aioson's search index or session state
  consequence: A session that is running or paused loses its place; the index has to be rebuilt.

- paths: ["**/.aioson/context", "**/.aioson/features", "**/.aioson/learnings", "**/.aioson/brains",
          "**/.aioson/rules", "**/.aioson/docs", "**/.aioson/dossiers", "**/.aioson/plans",
          "**/.aioson/briefings", "**/.aioson/squads", "**/.aioson/skills"]
  class: protected
  verdict: guarded
  what: aioson's project memory and evidence
  consequence: The project's agents lose it, for good unless it is committed to git.

- paths: ["**/.aioson/output"]
  class: protected
  verdict: guarded
  what: what aioson's agents delivered
  consequence: It may be the only copy of that work.

- paths: ["**/.aioson/context/hygiene-retention.md"]
  class: protected
  verdict: guarded
  what: the project's keep list
  consequence: The paths that it names are no longer protected.
