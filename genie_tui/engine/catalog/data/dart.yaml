name: Dart
family: Language tools
outputs:
  - names: [.dart_tool]
    made_by: {pubspec.yaml: dart pub get}
    disposable: true

  - names: [build]
    holds: [.last_build_id, flutter_assets, app, web, linux]
    made_by: {pubspec.yaml: flutter build}
