#!/bin/sh
# Run each argument as a goal, and report how it went. It needs redis-cli and jq, and `hotwash` only to recall.
#   REDIS_URL=$(jq -r .redis_url ~/.local/share/hotwash/service.json) ./shell_loop.sh 'make test'
set -u
[ $# -gt 0 ] || { echo "Usage: REDIS_URL=... $0 COMMAND..." >&2; exit 2; }

for command in "$@"; do
    hotwash recall --markdown -- "$command"
    if output=$(sh -c "$command" 2>&1); then status=completed; else status=failed; fi
    goal_id=shell-$(printf %s "$command" | cksum | cut -d ' ' -f 1)
    # jq quotes the text, and the id makes each run an occurrence of its own.
    printf %s "$output" | tail -c 10000 |
        jq -cjRs --arg goal_id "$goal_id" --arg title "$command" --arg status "$status" --arg id "$(date +%s)-$$" \
            --arg namespace "${HOTWASH_NAMESPACE:-default}" \
            '{$namespace, agent: "shell-bot", $goal_id, $id, $title, $status, summary: .}' |
        redis-cli -e -u "$REDIS_URL" --no-auth-warning -x XADD hotwash:events '*' json >/dev/null || exit
    echo "$status: $command"
done
