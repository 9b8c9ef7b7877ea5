name: Elixir
family: Language tools
outputs:
  - names: [_build]
    made_by: {mix.exs: mix compile}
    disposable: true

  - names: [.elixir_ls, .elixir-tools, .lexical]
    made_by: {mix.exs: mix compile}
