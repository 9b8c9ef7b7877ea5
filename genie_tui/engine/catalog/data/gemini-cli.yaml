name: Gemini CLI
family: Agents
roots:
  paths: [~/.gemini]
places:
  - paths: [$ROOT/oauth_creds.json, $ROOT/.env]
    class: protected
    verdict: never
    what: Gemini CLI's credentials
    consequence: They are small, and losing them can lock you out.

  - paths: [$ROOT/tmp/*/chats]
    class: protected
    verdict: guarded
    what: Gemini CLI's transcripts
    consequence: They may be the only copy of those conversations, which can then no longer be resumed.
