name: Playwright
family: Browsers
roots:
  paths: [$CACHE/ms-playwright]
  variables: [PLAYWRIGHT_BROWSERS_PATH]
places:
  - paths: [$ROOT]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: playwright.browsers
    what: Playwright's browsers
    consequence: Browser tools, Hermes's included, stop working until you run playwright install.

  - paths: [$ROOT/mcp-*, $ROOT/daemon]
    class: protected
    verdict: guarded
    store: true
    what: a browser profile
    consequence: Its saved logins, cookies and history are gone for good.
