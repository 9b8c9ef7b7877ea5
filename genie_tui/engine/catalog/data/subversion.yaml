name: Subversion
family: Embedded stores
tested: Subversion 1.14
roots:
  markers: [[format, db/fs-type]]
places:
  - paths: [$ROOT]
    class: protected
    verdict: guarded
    store: true
    what: a Subversion repository
    consequence: Its history is gone for good, since a checkout holds none. Later revisions build on the old ones.
