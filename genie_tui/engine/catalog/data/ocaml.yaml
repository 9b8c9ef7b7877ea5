name: OCaml
family: Language tools
outputs:
  - names: [_build]
    made_by: {dune-project: dune build}
    disposable: true
