name: Bun
family: Language tools
places:
  - paths: [~/.bun/install/cache]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: bun.cache
    what: Bun's package cache
    consequence: The next bun install downloads the packages again.
