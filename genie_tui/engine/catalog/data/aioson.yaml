name: aioson
family: Agents
roots:
  paths: ["**/.aioson"]
places:
  - paths: [$ROOT/runtime/aios.sqlite, $ROOT/runtime/aios.sqlite-wal,
            $ROOT/runtime/aios.sqlite-shm, $ROOT/runtime/aios.sqlite-journal]
    class: live-db
    verdict: never
    what: aioson's live database
    consequence: Shrink it with aioson runtime:prune . --older-than=30 --compact.

  - paths: [$ROOT/runtime/context-search.sqlite, $ROOT/runtime/live, $ROOT/runtime/.sessions,
            $ROOT/runtime/checkpoints]
    class: protected
    verdict: guarded
    what: aioson's search index or session state
    consequence: A session that is running or paused loses its place; the index has to be rebuilt.

  - paths: [$ROOT/context, $ROOT/features, $ROOT/learnings, $ROOT/brains,
            $ROOT/rules, $ROOT/docs, $ROOT/dossiers, $ROOT/plans,
            $ROOT/briefings, $ROOT/squads, $ROOT/skills]
    class: protected
    verdict: guarded
    what: aioson's project memory and evidence
    consequence: The project's agents lose it, for good unless it is committed to git.

  - paths: [$ROOT/output]
    class: protected
    verdict: guarded
    what: what aioson's agents delivered
    consequence: It may be the only copy of that work.

  - paths: [$ROOT/context/hygiene-retention.md]
    class: protected
    verdict: guarded
    what: the project's keep list
    consequence: The paths that it names are no longer protected.
