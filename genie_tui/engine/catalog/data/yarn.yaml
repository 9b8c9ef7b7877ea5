name: Yarn
family: Language tools
places:
  - paths: [$CACHE/yarn]
    variables: [YARN_CACHE_FOLDER]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: yarn.cache
    what: Yarn's download cache
    consequence: The next yarn install downloads the packages again.

  - paths: [~/.yarn/berry/cache]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: yarn.berry-cache
    what: Yarn's package store
    consequence: Plug'n'Play apps run straight from these files, and stop working until you run yarn install
      in each.
