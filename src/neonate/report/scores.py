"""Scores in words, for the terminal and the page."""

from collections.abc import Sequence
from typing import Any

from neonate.console import duration
from neonate.data.evaluation import HELD_OUT
from neonate.errors import some
from neonate.tasks import label_task_named
from neonate.tasks.base import Metric
from neonate.text import flops, percent, table

_MOST_CONFLICTS, _FEW_TO_SCORE = 10, 60


def unknown_line(classes: Sequence[str]) -> str:
    return f"Left out of the score, as training has no such class: {some(classes, 20)}."


def score_lines(summary: dict[str, Any]) -> list[str]:
    """The closing summary of a run, or the result of `evaluate`."""
    if "eval_images" not in summary:
        titles = summary.get("metrics", {}).items()
        return [
            f"{name} on images not trained on: {percent(summary[key])}." for key, name in titles
        ]
    task = label_task_named(summary.get("task", "classes"))
    scored_on = f"{summary['eval_images']} images from {summary['eval_source']}"
    lines = task.score_lines(summary, scored_on)
    if summary.get("folds"):
        lines.append(
            "Each was scored by a model that had not seen it. The saved model learned all."
        )
    elif summary.get("test_time_views", 1) > 1:
        single = task.metric.shown(summary[f"single_view_{task.metric.key}"])
        lines.append(
            f"That is with {summary['test_time_views']} views of each image; a single view "
            f"scores {single}."
        )
    if summary.get("unlabelled_images"):
        lines += _unlabelled_lines(summary, task.metric)
    per_class = summary.get("per_class", {})
    if absent := [name for name, each in per_class.items() if not each["images"]]:
        lines.append(f"Not scored, as they have no evaluation image: {some(absent)}.")
    if (strange := summary.get("unfamiliar_images", 0)) > max(3, summary["eval_images"] / 10):
        lines.append(f"{strange} of these images are unlike those that the model was trained on.")
    if summary["eval_source"] == HELD_OUT and summary["eval_images"] < _FEW_TO_SCORE:
        lines.append(
            "So few images are too few for a sure score, and too many to leave unlearned. "
            "--folds 5 scores every image, and then trains on them all."
        )
    lines += _left_out_lines(summary)
    if skipped := summary["skipped"]:
        lines.append(
            f"Skipped {len(skipped)} files: {some((each['path'] for each in skipped), 3)}."
        )
    return lines


def cost_line(summary: dict[str, Any]) -> str:
    return f"Trained in {duration(summary['train_seconds'])}, {flops(summary['train_flops'])}."


def probe_lines(result: dict[str, Any]) -> list[str]:
    def between(ends: Sequence[float]) -> str:
        return " to ".join(map(percent, ends))

    rows = [
        [name, percent(x), between(result["intervals"][name])]
        for name, x in result["accuracy"].items()
    ]
    return [
        table(["probe", f"accuracy on {result['eval_images']} images", "95% interval"], rows),
        f"Mean corruption error {percent(result['mean_corruption_error'])}.",
        f"Shape bias {percent(result['shape_bias'])} ({between(result['shape_bias_interval'])}), "
        f"on {result['shape_bias_source']}.",
        *_left_out_lines(result),
        *(f"Picture: {path}" for path in result["pictures"]),
    ]


def _unlabelled_lines(summary: dict[str, Any], metric: Metric) -> list[str]:
    check, left_out = summary["unlabelled_check"], summary["unlabelled_left_out"]
    count = (
        f"{summary['unlabelled_images']} of the {summary['unlabelled_offered']} unlabelled images"
    )
    if check and check["fell_back"]:
        lines = [f"Learning from {count} did harm, so this model has the labels alone."]
    else:
        lines = [f"It also learned from {count}."]
    if check:
        alone, guessed = (metric.shown(check[key]) for key in ("labels_alone", "with_guesses"))
        lines.append(
            f"Midway, {check['images']} training images that it had not seen scored {guessed}, "
            f"against {alone} from the labels alone."
        )
    else:
        lines.append("No labelled image was kept back to check that they help.")
    if left_out:
        lines.append(
            f"{left_out} were left out: scored images, their copies, and those of a scored or "
            "unknown group."
        )
    if folds := summary["unlabelled_folds_fell_back"]:
        lines.append(f"{folds} of the folds that give the score fell back to the labels alone.")
    return lines


def _left_out_lines(summary: dict[str, Any]) -> list[str]:
    lines = []
    if summary.get("copies"):
        lines.append(f"{summary['copies']} images are copies of others; each stays with its like.")
    if conflicts := summary.get("conflicts"):
        lines.append(f"{len(conflicts)} pictures have more than one label, and are not scored:")
        for forms in conflicts[:_MOST_CONFLICTS]:
            named = {each["label"]: each["path"] for each in forms}.items()
            lines.append("  " + "; ".join(f"{some([path])} is {some([x])}" for x, path in named))
        if len(conflicts) > _MOST_CONFLICTS:
            lines.append("  The others are under `conflicts` in the JSON summary.")
    if summary["eval_seen"]:
        fate = "left out" if summary["eval_seen_left_out"] else "kept, as the split is official"
        lines.append(
            f"{summary['eval_seen']} evaluation images, their copies or their groups were trained "
            f"on: {fate}."
        )
    if summary["unknown_classes"]:
        lines.append(unknown_line(summary["unknown_classes"]))
    return lines
