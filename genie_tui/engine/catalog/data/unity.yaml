# Builds and memory captures are left out, because opening the project does not bring them back.
name: Unity
family: Language tools
outputs:
  - names: [Library, Temp, Obj]
    made_by:
      ProjectSettings/ProjectVersion.txt: Unity -projectPath .
      Assembly-CSharp.csproj: Unity -projectPath .
