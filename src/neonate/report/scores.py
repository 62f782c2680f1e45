"""Scores in words, for the terminal and the page."""

from collections.abc import Sequence
from typing import Any

from neonate.console import duration
from neonate.errors import some
from neonate.report.formats import flops, percent, table


def unknown_line(classes: Sequence[str]) -> str:
    return f"Left out of the score, as training has no such class: {some(classes, 20)}."


def score_lines(summary: dict[str, Any]) -> list[str]:
    """The closing summary of a run, or the result of `evaluate`."""
    if "per_class" not in summary:
        names = {"f_score": "Boundary F-score", "accuracy": "Accuracy"}
        found = [key for key in names if key in summary]
        return [f"{names[key]} on images not trained on: {percent(summary[key])}." for key in found]
    low, high = map(percent, summary["accuracy_interval"])
    weakest = summary["per_class"][summary["weakest_class"]]
    lines = [
        f"Accuracy {percent(summary['accuracy'])} (95% interval {low} to {high}) on "
        f"{summary['eval_images']} images from {summary['eval_source']}.",
        f"Balanced accuracy {percent(summary['balanced_accuracy'])}. Always guessing the largest "
        f"class would score {percent(summary['largest_class_accuracy'])}.",
        f"Weakest class: '{summary['weakest_class']}', {percent(weakest['recall'])} of "
        f"{weakest['images']} right.",
    ]
    if summary.get("test_time_views", 1) > 1:
        lines.append(
            f"That is with {summary['test_time_views']} views of each image; a single view "
            f"scores {percent(summary['single_view_accuracy'])}."
        )
    if summary["accuracy"] - summary["balanced_accuracy"] > 0.05:
        lines.append("Small classes do much worse than large ones: go by the balanced accuracy.")
    if summary["accuracy_interval"][0] <= summary["largest_class_accuracy"]:
        lines.append("This is not clearly better than guessing.")
    if absent := [name for name, each in summary["per_class"].items() if not each["images"]]:
        lines.append(f"Not scored, as they have no evaluation image: {some(absent)}.")
    lines += _left_out_lines(summary)
    if skipped := summary["skipped"]:
        lines.append(
            f"Skipped {len(skipped)} files: {some((each['path'] for each in skipped), 3)}."
        )
    return lines


def cost_line(summary: dict[str, Any]) -> str:
    return f"Trained in {duration(summary['train_seconds'])}, {flops(summary['train_flops'])}."


def probe_lines(result: dict[str, Any]) -> list[str]:
    rows = [[name, percent(accuracy)] for name, accuracy in result["accuracy"].items()]
    return [
        table(["probe", f"accuracy on {result['eval_images']} images"], rows),
        *_left_out_lines(result),
        *(f"Picture: {path}" for path in result["pictures"]),
    ]


def _left_out_lines(summary: dict[str, Any]) -> list[str]:
    lines = []
    if summary["eval_seen"]:
        fate = "left out" if summary["eval_seen_left_out"] else "kept, as the split is official"
        lines.append(
            f"{summary['eval_seen']} evaluation images, or their groups, were trained on: {fate}."
        )
    if summary["unknown_classes"]:
        lines.append(unknown_line(summary["unknown_classes"]))
    return lines
