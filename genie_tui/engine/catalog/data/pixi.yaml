name: Pixi
family: Language tools
places:
  - paths: [$CACHE/rattler]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: pixi.cache
    what: Pixi's package cache
    consequence: Pixi downloads each package again when it next needs it.
outputs:
  - names: [.pixi]
    holds: [envs]
    made_by: {pixi.lock: pixi install, pixi.toml: pixi install}
    loses: The project's own .pixi/config.toml is lost, if it has one.
