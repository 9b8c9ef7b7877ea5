name: .NET
family: Language tools
places:
  - paths: [~/.nuget/packages]
    variables: [NUGET_PACKAGES]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: dotnet.nuget
    what: NuGet's package cache
    consequence: The next dotnet restore downloads the packages again.
outputs:
  - names: [obj]
    holds: [project.assets.json, Debug, Release]
    made_by: {'*.csproj': dotnet build, '*.fsproj': dotnet build}

  - names: [bin]
    holds: [Debug, Release]
    made_by: {'*.csproj': dotnet build, '*.fsproj': dotnet build}
