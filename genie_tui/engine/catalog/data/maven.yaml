name: Maven
family: Language tools
roots:
  paths: [~/.m2]
places:
  - paths: [$ROOT/repository]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: maven.repository
    what: Maven's local repository
    consequence: Maven downloads the artifacts again; those from your own mvn install must be rebuilt.

  - paths: [$ROOT/wrapper]
    class: cache
    verdict: owner
    whole: true
    what: Maven's downloaded versions
    consequence: The wrapper downloads Maven again.

  - paths: [$ROOT/settings.xml, $ROOT/settings-security.xml]
    class: protected
    verdict: never
    what: Maven's credentials
    consequence: They are small, and losing them can lock you out.
outputs:
  - names: [target]
    made_by: {pom.xml: mvn package}
    disposable: true
