name: Puppeteer
family: Browsers
roots:
  paths: [$CACHE/puppeteer]
  variables: [PUPPETEER_CACHE_DIR]
places:
  - paths: [$ROOT]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: puppeteer.browsers
    what: Puppeteer's browsers
    consequence: Scripts that use it stop working until you run npx puppeteer browsers install.
