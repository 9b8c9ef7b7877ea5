# Saved and Build are left out, because they hold autosaves, icons and settings.
name: Unreal
family: Language tools
outputs:
  - names: [Binaries, DerivedDataCache, Intermediate]
    made_by: {'*.uproject': UnrealEditor}
