# Caches and leftovers. `auto` ones are emptied by --clean; `owner` ones are proposed.
# docs/architecture.md explains the keys.

- &package-cache
  paths: [$CACHE/pip]
  class: cache
  verdict: auto
  whole: true
  category: Package caches
  what: pip's download cache
  consequence: pip downloads or builds each package again when it next needs it.

- <<: *package-cache
  paths: [$CACHE/uv]
  what: uv's package cache
  consequence: uv downloads each package again when it next needs it.

- <<: *package-cache
  paths: [~/.npm]
  what: npm's download cache
  consequence: npm and npx download each package again when they next need it.

- <<: *package-cache
  paths: [$CACHE/camoufox]
  what: Camoufox's browser download
  consequence: Camoufox fetches its browser again, about 300 MB, before its next use.

- &other-cache
  paths: [~/.cargo/registry, ~/.cargo/git]
  class: cache
  verdict: owner
  whole: true
  category: Other caches
  what: cargo's download cache
  consequence: The next cargo build downloads the crates again.

- <<: *other-cache
  paths: [$CACHE/go-build, ~/go/pkg/mod]
  what: Go's build or module cache
  consequence: The next go build downloads and compiles again.

- <<: *other-cache
  paths: [$CACHE/yarn, ~/.yarn/berry/cache]
  what: yarn's download cache
  consequence: The next yarn install downloads the packages again.

- <<: *other-cache
  paths: [$CACHE/pnpm, ~/.local/share/pnpm/store, ~/.pnpm-store]
  what: pnpm's package store
  consequence: The next pnpm install downloads the packages again.

- <<: *other-cache
  paths: [~/.m2/repository]
  what: Maven's local repository
  consequence: Maven downloads the artifacts again; those from your own mvn install must be rebuilt.

- <<: *other-cache
  paths: [~/.gradle/caches, ~/.gradle/wrapper/dists]
  what: Gradle's cache
  consequence: The next Gradle build downloads its dependencies again.

- <<: *other-cache
  paths: [$CACHE/ms-playwright]
  what: Playwright's browsers
  consequence: Browser tools, Hermes's included, stop working until you run playwright install.

- <<: *other-cache
  paths: [$CACHE/huggingface/hub, $CACHE/huggingface/datasets, $CACHE/huggingface/xet]
  what: Hugging Face's downloads
  consequence: Each model or dataset is downloaded again on its next use, if it is still published.

- <<: *other-cache
  paths: [$CACHE/puccinialin, $CACHE/node-gyp, $CACHE/pypoetry/cache, $CACHE/pypoetry/artifacts]
  what: a build tool's downloads
  consequence: The tool downloads them again when it next needs them.

- paths: [$CACHE]
  class: cache
  verdict: owner
  what: in the folder where programs keep their caches
  consequence: Most programs rebuild what they keep here, but genie does not know that this one does.

- paths: [/var/cache/*]
  class: cache
  verdict: owner
  what: in the system's cache folder
  consequence: Most services rebuild what they keep here, but genie does not know that this one does.

- paths: [~/.local/share/Trash, "**/.Trash-*"]
  class: temp
  verdict: owner
  whole: true
  category: Trash
  what: the trash
  consequence: What was thrown away can no longer be restored.

- paths: [/var/crash/*, /var/lib/systemd/coredump/*, /var/lib/apport/coredump/*]
  class: temp
  verdict: owner
  category: Crash dumps and profiles
  what: a crash dump
  consequence: That crash can no longer be debugged; only another crash makes a new dump.

- paths: ["**/*.spindump", "**/*.spindump.txt", "**/spindump*.txt", "**/perf.data", "**/perf.data.old",
          "**/*.cpuprofile", "**/*.heapsnapshot", "**/*.hprof"]
  class: temp
  verdict: owner
  category: Crash dumps and profiles
  what: a spindump or a profiler's output
  consequence: That run can no longer be analysed; profile again to get a new one.
