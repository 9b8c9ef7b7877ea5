name: GitLab Runner
family: CI runners and editors
roots:
  paths: [/home/gitlab-runner, /var/lib/gitlab-runner]
places:
  - paths: [$ROOT/builds]
    class: temp
    verdict: owner
    what: the runner's checkouts
    consequence: A job that is running fails. Later jobs check out again.

  - paths: [$ROOT/cache]
    class: cache
    verdict: owner
    what: the runner's cache
    consequence: The next jobs run more slowly while they fill it again.

  - paths: [~/.gitlab-runner/config.toml]
    class: protected
    verdict: never
    what: the runner's credentials
    consequence: They are small, and losing them can lock you out.
