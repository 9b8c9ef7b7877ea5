name: GitHub Actions runner
family: CI runners and editors
roots:
  paths: [~/actions-runner*, /opt/actions-runner*]
  markers: [[.runner, .credentials], [externals, bin/Runner.Listener]]
places:
  - paths: [$ROOT/bin, $ROOT/externals]
    class: protected
    verdict: guarded
    what: the runner's program
    consequence: The runner stops working until it is installed again.

  - paths: ['$ROOT/bin.[0-9]*', '$ROOT/externals.[0-9]*']
    class: cache
    verdict: owner
    whole: true
    what: one version of the runner
    consequence: The runner stops working if this is the version that it links to.

  - paths: [$ROOT/_work]
    class: temp
    verdict: owner
    what: the runner's checkouts and tools
    consequence: A job that is running fails. Later jobs check out and download again.

  - paths: [$ROOT/_diag]
    class: log
    verdict: owner
    what: the runner's logs
    consequence: What it recorded is gone for good.

  - paths: [$ROOT/.credentials*, $ROOT/.runner*]
    class: protected
    verdict: never
    what: the runner's credentials
    consequence: They are small, and losing them can lock you out.
