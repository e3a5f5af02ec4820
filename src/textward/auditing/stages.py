"""What each attack, and each stage of a cascade, added to those before it."""

from collections.abc import Sequence

from textward.auditing.plan import Plan
from textward.auditing.records import Population, Record, StageFigures
from textward.auditing.statistics import record_weights, weighted_mean

_AFTER_STAGES = ("held-out", "shrinking")


def stage_figures(plan: Plan, records: Sequence[Record], population: Population) -> list[StageFigures]:
    weights = record_weights(records, population)
    lacking = plan.lacking(has_scores=not any("labels_only" in record.notes for record in records))
    standing = [record.outcome in ("fooled", "survived") for record in records]
    figures = []
    for recipe in plan.recipes:
        needs = {stage.name if recipe.is_cascade else None: stage.needs for stage in recipe.stages}
        for stage in (*needs, *_AFTER_STAGES):
            account = recipe.name if stage is None else f"{recipe.name}/{stage}"
            queries = [record.stage_queries[account] for record in records if account in record.stage_queries]
            fooled = [(record.attack, record.stage) == (recipe.name, stage) for record in records]
            standing = [stood and not fell for stood, fell in zip(standing, fooled, strict=True)]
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
