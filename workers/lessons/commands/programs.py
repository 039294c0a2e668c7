"""What is known about common programs: their names, subcommands, and the other spellings of their flags."""

from workers.judgement.small_words import word_set


def _pairs(words: str) -> dict[str, str]:
    return {short: long for short, _, long in (pair.partition("=") for pair in words.split())}


WITHOUT_SUBCOMMANDS = word_set(
    """rm rmdir mv cp ln chmod chown chgrp dd mkfs shred cat grep egrep rg ag ack find fd sed awk ls curl wget ssh scp
    rsync kill killall pkill tar unzip sleep pytest unittest jest mocha rspec phpunit tox nox mypy pyright black isort
    flake8 pylint eslint prettier tsc psql mysql sqlite3 mongosh pg_dump pg_restore dropdb createdb vim vi nano emacs
    less more head tail touch echo jq yq python node ruby perl php java gcc clang reboot shutdown crontab iptables
    ansible-playbook gofmt rustfmt rubocop shellcheck netstat ss ifconfig telnet ftp sftp ts-node tsx virtualenv su"""
)
"""The order of these programs' operands does not matter."""
PROGRAMS = WITHOUT_SUBCOMMANDS | word_set(
    """git gh glab hg svn npm npx pnpm yarn bun bunx deno nvm pip pipx uv uvx poetry pipenv pdm hatch conda mamba twine
    ruff alembic django-admin flask celery cargo rustup go make just task cmake ninja bazel mvn gradle gradlew dotnet
    composer bundle gem rails rake mix docker docker-compose podman kubectl helm kustomize minikube terraform tofu
    terragrunt pulumi cdk ansible vagrant aws gcloud gsutil az heroku vercel netlify fly flyctl wrangler firebase
    supabase prisma drizzle-kit knex flyway dbt redis-cli systemctl service journalctl apt apt-get yum dnf apk brew
    snap pacman sudo doas xargs nohup timeout vitest playwright cypress biome webpack vite turbo nx lerna pre-commit
    nginx certbot openssl ufw swift xcodebuild flutter pod ip bash sh zsh"""
)
ALSO_ENGLISH = word_set(
    """find cat kill sleep black less more head tail touch echo node go make just task mix bundle gem service snap fly
    timeout hatch poetry flask swift pod ip reboot shutdown rake cargo helm composer playwright prettier shred turbo"""
)
TASK_RUNNERS = word_set("make just task rake")
PACKAGE_SCRIPTS = word_set("npm pnpm yarn bun")
INTERPRETERS = word_set("python node bash sh zsh ruby perl php")
ONLY_READ_TEXT = word_set("echo printf grep rg man")
SUBCOMMANDS = word_set(
    """add am amend apply audit autoremove bisect branch build cache check checkout cherry-pick ci clean clear clippy
    clone commit compose config container cp create db delete deploy deployment describe destroy dev diff disable down
    downgrade drain drop edit enable exec fetch fix flush flushall flushdb fmt format freeze gc generate get image
    import init install kill lint list lock log login logs merge migrate mod mv namespace network new node pip plan pod
    pr prune publish pull purge push rb rebase refresh release reload remote remove repo reset restart restore revert
    revision rm rmi rollback rollout run s3 scale seed serve set show stash start state status stop submodule switch
    sync system tag taint test tidy uninstall up update upgrade vet volume workspace worktree"""
)
"""Words that go on with a command in a rule that has no backticks."""

RIVALS = {
    **{name: sorted(PACKAGE_SCRIPTS - {name}) for name in PACKAGE_SCRIPTS},
    "uv": ["pip", "pipenv", "poetry"],
    "poetry": ["pip install", "pipenv"],
    "podman": ["docker"],
    "tofu": ["terraform"],
}
"""What "always use" one of these rules out."""
TEST_RUNNERS = (
    *("pytest", "unittest", "tox", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "cargo nextest"),
    *(f"{name} test" for name in sorted(PACKAGE_SCRIPTS | TASK_RUNNERS)),
    *(f"{name} test" for name in ("go", "cargo", "mvn", "gradle", "gradlew", "dotnet", "deno", "mix", "rails")),
    *(f"{name} test" for name in ("manage.py", "playwright", "bazel", "swift", "flutter")),
)

LONG_FLAGS_HAVE_ONE_DASH = word_set("terraform tofu terragrunt go gofmt find java gcc clang openssl xcodebuild ffmpeg")
FLAGS_WITH_A_VALUE = {
    "git": word_set("-C -c --git-dir --work-tree"),
    "kubectl": word_set("-n --namespace --context --kubeconfig"),
    "helm": word_set("-n --namespace --kube-context"),
    "docker": word_set("-H --context"),
    "aws": word_set("--profile --region"),
    "make": word_set("-C -f"),
    "npm": word_set("--prefix -w --workspace"),
    "pnpm": word_set("--filter -F -C --dir"),
    "alembic": word_set("-c --config"),
}
"""Flags that may stand before a subcommand."""
USUAL_LONG_FLAGS = _pairs("-f=--force -y=--yes")
HAVE_THE_USUAL_FLAGS = word_set("git rm cp mv ln gzip npm npx pnpm pip apt apt-get dnf yum brew conda mamba")
"""Any other program's `-f` counts as `--force` only for a rule that names that program."""
ONLY_LIST = frozenset(
    {"git stash list", "git stash show", "git worktree list", "git submodule status", "git remote show"}
    | {"terraform state list", "terraform state show", "terraform workspace list", "terraform workspace show"}
    | {"docker compose version", "docker compose ls"}
)
"""A rule against `git stash` does not mean these."""
LONG_FLAGS = {
    "rm": _pairs("-r=--recursive -R=--recursive"),
    "cp": _pairs("-r=--recursive -R=--recursive"),
    "chmod": _pairs("-R=--recursive"),
    "chown": _pairs("-R=--recursive"),
    "grep": _pairs("-r=--recursive -R=--recursive -f=--file"),
    "sed": _pairs("-i=--in-place -f=--file"),
    "curl": _pairs("-k=--insecure -f=--fail -s=--silent -L=--location -X=--request"),
    "rsync": _pairs("-n=--dry-run -a=--archive"),
    "kill": _pairs("-KILL=-9 -SIGKILL=-9"),
    "pkill": _pairs("-KILL=-9 -SIGKILL=-9 -f=--full"),
    "pytest": _pairs("-x=--exitfirst -q=--quiet -v=--verbose -n=--numprocesses"),
    "jest": _pairs("-u=--updateSnapshot -i=--runInBand"),
    "git": _pairs("-m=--message"),
    "git push": _pairs("-d=--delete -u=--set-upstream -n=--dry-run"),
    "git commit": _pairs("-n=--no-verify -a=--all -s=--signoff -S=--gpg-sign"),
    "git add": _pairs("-A=--all -p=--patch -n=--dry-run"),
    "git clean": _pairs("-n=--dry-run"),
    "git pull": _pairs("-r=--rebase"),
    "git rebase": _pairs("-i=--interactive"),
    "git grep": _pairs("-f=--file"),
    "git config": _pairs("-f=--file"),
    "git branch": _pairs("-d=--delete"),
    "npm": _pairs("-g=--global -D=--save-dev -E=--save-exact"),
    "pnpm": _pairs("-g=--global -D=--save-dev -E=--save-exact -r=--recursive -F=--filter"),
    "pip": _pairs("-f=--find-links -U=--upgrade -e=--editable -r=--requirement"),
    "cargo": _pairs("-r=--release -p=--package"),
    "docker": _pairs("-a=--all -d=--detach"),
    "docker build": _pairs("-f=--file"),
    "docker logs": _pairs("-f=--follow"),
    "docker ps": _pairs("-f=--filter"),
    **{f"docker {it}": _pairs("-f=--force") for it in ("rm", "rmi", "system")},
    "docker compose": _pairs("-v=--volumes -f=--file"),
    "kubectl": _pairs("-n=--namespace -A=--all-namespaces -f=--filename"),
    "helm": _pairs("-n=--namespace -f=--values"),
    "make": _pairs("-f=--file"),
    "apt": _pairs("-f=--fix-broken --assume-yes=--yes"),
    "apt-get": _pairs("-f=--fix-broken --assume-yes=--yes"),
}
"""For one program, or for one of its subcommands."""
FULL_WORDS = {
    "npm": _pairs("i=install add=install t=test rm=uninstall remove=uninstall run-script=run"),
    "pnpm": _pairs("i=install t=test rm=remove"),
    "kubectl": _pairs("ns=namespace namespaces=namespace po=pod pods=pod deploy=deployment deployments=deployment"),
    "helm": _pairs("delete=uninstall"),
    "redis-cli": _pairs("FLUSHALL=flushall FLUSHDB=flushdb KEYS=keys"),
}
