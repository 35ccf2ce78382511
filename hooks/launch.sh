# Sourced with the plugin's folder as $1, then a hook's event, or "cli" and its arguments.
# A hook never exits 2 by accident: the host would take that as "keep going".
root=$1 event=$2
shift 2

has_loop() {
    folder=$1
    while :; do
        [ -e "$folder/.claude/go-loop.local.md" ] && return 0
        [ -e "$folder/.claude/go-loop.ended.local" ] && return 0
        case $folder in */*) folder=${folder%/*} ;; *) return 1 ;; esac
    done
}

# Only builtins run up to here, so an idle session pays next to nothing.
case $event in
    cli | command) ;;
    *) [ -z "${GO_LOOP_HEADLESS:-}" ] && { has_loop "$PWD" || has_loop "${CLAUDE_PROJECT_DIR:-}"; } || exit 0 ;;
esac

# This hook comes with every Stop, and has nothing to do without teammates or background commands.
if [ "$event" = wake ]; then
    payload=$(cat)
    case $payload in *'"teammate"'* | *'"shell"'*) ;; *) exit 0 ;; esac
    exec <<END
$payload
END
fi

give_up() {
    [ "$event" = cli ] && { printf 'go-loop: %s\n' "$1" >&2; exit 1; }
    text=$(printf %s "$1" | tr -c '[:print:]' ' ' | tr '"\\' "'/")
    [ "$event" = command ] && printf '{"continue": false, "stopReason": "go-loop: %s"}' "$text" && exit 0
    printf '{"systemMessage": "go-loop: %s"}' "$text"
    exit 0
}

find_python() {
    needs=ensurepip
    command -v uv >/dev/null 2>&1 && needs=sys
    IFS=:
    for folder in $PATH; do
        for candidate in "$folder"/python3 "$folder"/python3.[1-9][0-9] "$folder"/python; do
            "$candidate" -I -c "import $needs, sys; sys.exit(sys.version_info < (3, 10))" \
                </dev/null >/dev/null 2>&1 && printf %s "$candidate" && return 0
        done
    done
    # uv fetches a Python if it has none.
    [ $needs = sys ] && cd / && uv run --quiet --no-project --python '>=3.10' \
        python -c 'import sys; print(sys._base_executable)' </dev/null 2>/dev/null
}

python=${GO_LOOP_PYTHON:-}
if [ -z "$python" ]; then
    venv=${GO_LOOP_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/go-loop}/venv
    python=$venv/bin/python
    case $event in cli | command)
        if ! { [ -x "$python" ] && cmp -s "$root/requirements.txt" "$venv/requirements.txt"; }; then
            base=$(find_python) ||
                give_up "Python 3.10 or later is not on PATH. Install it with its venv module, or install uv."
            [ "$event" = cli ] && echo "go-loop: building its private environment, once..." >&2
            problem=$("$base" -I "$root/hooks/bootstrap.py" "$venv" </dev/null 2>&1) || give_up "$problem"
        fi
    esac
fi
command -v "$python" >/dev/null 2>&1 ||
    give_up "$python is missing. Check GO_LOOP_PYTHON if you set it; else run go-loop doctor."

[ "$event" = cli ] && exec "$python" -I -X utf8 "$root/go_loop/__main__.py" "$@"
"$python" -I -X utf8 "$root/hooks/entry.py" "$event"
case $? in
    0) exit 0 ;;
    75) exit 2 ;; # A hook asks to wake the model
    *) give_up "the hook could not run with $python. Run go-loop doctor." ;;
esac
