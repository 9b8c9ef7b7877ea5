name: Camoufox
family: Browsers
roots:
  paths: [$CACHE/camoufox]
places:
  - paths: [$ROOT]
    class: cache
    verdict: auto
    whole: true
    category: Package caches
    rule: camoufox.cache
    what: Camoufox's browser download
    consequence: Camoufox fetches its browser again, about 300 MB, and forgets any version or channel that was
      chosen in its config.json.
