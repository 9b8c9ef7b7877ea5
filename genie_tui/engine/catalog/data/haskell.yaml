name: Haskell
family: Language tools
places:
  - paths: [~/.stack/pantry, ~/.stack/programs, ~/.stack/snapshots, ~/.cabal/packages, ~/.cabal/store]
    class: cache
    verdict: owner
    whole: true
    what: Haskell's packages and compilers
    consequence: The next build downloads and compiles them again.
outputs:
  - names: [.stack-work]
    made_by: {stack.yaml: stack build}

  - names: [dist-newstyle]
    made_by: {cabal.project: cabal build, '*.cabal': cabal build}
