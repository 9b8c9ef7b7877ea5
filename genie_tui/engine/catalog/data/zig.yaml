name: Zig
family: Language tools
outputs:
  - names: [.zig-cache]
    made_by: {build.zig: zig build}
    disposable: true

  - names: [zig-cache, zig-out]
    made_by: {build.zig: zig build}
