"""Growing a model with every option settled."""

from ..model import Model
from .c45 import grow_c45
from .cart import grow
from .forests import grow_forest
from .id3 import grow_id3
from .options import Algorithm, Options
from .problem import Problem, Progress, Sample
from .pruning import cut_back


def fit(problem: Problem, sample: Sample, options: Options, progress: Progress) -> Model:
    match options.algorithm:
        case Algorithm.CART:
            drafts = [cut_back(grow(problem, [sample], options, progress), options)]
        case Algorithm.FOREST:
            drafts = grow_forest(problem, sample, options, progress)
        case Algorithm.ID3:
            drafts = [grow_id3(problem, sample, options, progress)]
        case Algorithm.C45:
            drafts = [grow_c45(problem, sample, options, progress)]
    return problem.model(drafts, options)
