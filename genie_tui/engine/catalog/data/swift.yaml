name: Swift
family: Language tools
outputs:
  - names: [.build]
    made_by: {Package.swift: swift build}

  - names: [Pods]
    holds: [Manifest.lock]
    made_by: {Podfile: pod install}
