name: pnpm
family: Language tools
roots:
  paths: [~/.local/share/pnpm/store, ~/.pnpm-store]
  variables: [PNPM_HOME/store, XDG_DATA_HOME/pnpm/store]
places:
  - paths: [$ROOT]
    class: cache
    verdict: owner
    whole: true
    what: pnpm's package store
    consequence: The next pnpm install downloads the packages again.

  - paths: [$CACHE/pnpm]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: pnpm.cache
    what: pnpm's cache
    consequence: pnpm downloads it again when it next needs it.
