name: Lucene
family: Search and metrics
tested: Lucene 8.7
roots:
  markers: [[segments_*, write.lock], [segments_*, _*.si]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: a Lucene index
    consequence: Its files work only together. Delete documents through the program that owns it.
