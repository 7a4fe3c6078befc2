"""The core's reasons with what to type next, by code. {plain} is the core's own sentence."""

WORDING = {
    "no_gallery": "{plain}; start one with `petid enroll NAME PHOTO` or `petid user add`",
    "no_pet": "{plain}; `petid gallery list` shows who is enrolled",
    "no_account": "{plain}; `petid user list` shows the accounts",
    "merged_away": "{plain}; use that ID",
    "namesakes": "{plain}; choose one with --id, or enrol another with --new",
    "which_pet": "{plain}. --which N takes the Nth from the left",
    "id_and_new": "--id adds to a pet and --new starts another; give one of them",
    "doubts_not_enrolled": (
        "{plain}. Add to a pet with --id ID, start another of the same name with --new, "
        "or go ahead as you are with --force"
    ),
    "doubts_not_changed": "{plain}. Go ahead all the same with --force",
    "field_differs": (
        "{plain}; change it with `petid gallery edit`, or enrol another pet with --new"
    ),
    "other_model": (
        "{plain}; leave out --model, or move it over with `petid gallery reindex --model`"
    ),
    "bad_archive": (
        "cannot import {path}: {cause}; use a zip just as `petid gallery export` wrote it"
    ),
}
