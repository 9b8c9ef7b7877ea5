name: Godot
family: Language tools
outputs:
  - names: [.godot]
    made_by: {project.godot: godot --import}
    loses: Export passwords that were saved in it are lost.
