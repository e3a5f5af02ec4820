"""What each attack, and each stage of a cascade, added to those before it."""

from collections.abc import Sequence

from textward.auditing.plan import Plan
from textward.auditing.records import Population, Record, StageFigures
from textward.auditing.statistics import record_weights, weighted_mean

_AFTER_STAGES = ("held-out", "unflagged", "shrinking")


def stage_figures(plan: Plan, records: Sequence[Record], population: Population) -> list[StageFigures]:
    weights = record_weights(records, population)
    lacking = plan.lacking(has_scores=not any("labels_only" in record.notes for record in records))
    standing = [record.prediction == record.label for record in records]
    # An error leaves an example neither fooled nor standing. It is taken off after the last search that it got.
    failed_at = [_last_search(plan, record) if record.outcome == "error" else None for record in records]
    figures = []
    for recipe in plan.recipes:
        needs = {stage.name if recipe.is_cascade else None: stage.needs for stage in recipe.stages}
        for stage in (*needs, *_AFTER_STAGES):
            account = recipe.name if stage is None else f"{recipe.name}/{stage}"
            queries = [record.stage_queries[account] for record in records if record.stage_queries.get(account)]
            fooled = [(record.attack, record.stage) == (recipe.name, stage) for record in records]
            standing = [
                stood and not fell and at != account
                for stood, fell, at in zip(standing, fooled, failed_at, strict=True)
            ]
            skipped = next((need for need in needs.get(stage, ()) if need in lacking), None)
            if queries or skipped or stage is None:
                figures.append(
                    StageFigures(
                        attack=recipe.name,
                        stage=stage,
                        attacked=len(queries),
                        fooled=sum(fooled),
                        accuracy_after=weighted_mean(standing, weights),
                        mean_queries=sum(queries) / len(queries) if queries else None,
                        skipped=skipped,
                    )
                )
    return figures


def _last_search(plan: Plan, record: Record) -> str | None:
    apart = [recipe.name for recipe in plan.apart]
    return next((name for name, count in reversed(record.stage_queries.items()) if count and name not in apart), None)
