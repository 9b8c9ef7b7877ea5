name: sbt
family: Language tools
places:
  - paths: [~/.ivy2/cache, $CACHE/coursier]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: sbt.cache
    what: sbt's download cache
    consequence: The next build downloads its dependencies again.
outputs:
  - names: [target]
    made_by: {build.sbt: sbt compile}
    disposable: true

  - names: [target]
    holds: [config-classes]
    made_by: {build.properties: sbt compile}
