"""Each optimiser against scikit-learn from the same start, or against its formula written out plainly."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron, Ridge
from sklearn.neural_network import MLPClassifier

from propense.learning.engine.descent import warm_up_then_cosine
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.objective import Objective
from tests.engine.problems import fit, linear_problem, predict

CLASSES = linear_problem("classes", rows=192)
NUMBERS = linear_problem("numbers")
FLAG = linear_problem("flags", outputs=1)
LINEAR = {"hidden": [], "skip": True}
EVERY_EPOCH = {"early_stopping": False, "shuffle": False}


def lists_of(model):
    return [np.vstack(layer).T.tolist() for layer in zip(model.intercepts_, model.coefs_, strict=True)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("batch", "activation"), [(1, "logistic"), (8, "relu"), ("full", "tanh")])
@pytest.mark.parametrize(("optimizer", "momentum"), [("backprop", 0), ("backprop", 0.9), ("adam", 0.9)])
def test_same_weights_as_scikit_learn_from_the_same_start(optimizer, momentum, batch, activation):
    labels, epochs = CLASSES.targets.argmax(1), 1 if batch == 1 else 8
    options = {
        "hidden_layer_sizes": (5, 4),
        "activation": activation,
        "solver": "adam" if optimizer == "adam" else "sgd",
        "batch_size": len(labels) if batch == "full" else batch,
        "momentum": momentum,
        "nesterovs_momentum": False,
        "epsilon": 1e-12,
        "alpha": 0,
        "shuffle": False,
        "random_state": 0,
    }
    unmoved = MLPClassifier(**options, learning_rate_init=1e-30, max_iter=1).fit(CLASSES.features, labels)
    peer = MLPClassifier(**options, learning_rate_init=0.01, max_iter=epochs).fit(CLASSES.features, labels)
    shape = {"hidden": [5, 4], "activation": activation, "initial_weights": lists_of(unmoved)}
    network, trained = fit(
        CLASSES,
        shape,
        optimizer=optimizer,
        momentum=momentum,
        learning_rate=0.01,
        batch_size=batch,
        epochs=epochs,
        **EVERY_EPOCH,
    )
    assert trained.weights == pytest.approx(network.from_lists(lists_of(peer)), abs=1e-4)


def test_perceptron_matches_scikit_learn():
    peer = Perceptron(eta0=0.25, max_iter=3, tol=None, shuffle=False)
    peer.fit(FLAG.features, FLAG.targets[:, 0], coef_init=[0.2, -0.1, 0.3, 0.4], intercept_init=[0.1])
    shape = {"initial_weights": [[[0.1, 0.2, -0.1, 0.3, 0.4]]]}
    _, trained = fit(FLAG, shape, optimizer="perceptron", learning_rate=0.25, epochs=3, **EVERY_EPOCH)
    assert trained.weights == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=1e-4)


@pytest.mark.parametrize("kind", ["flags", "classes"])
def test_perceptron_separates_what_a_line_can(kind):
    problem = linear_problem(kind, rows=40, noise=0)
    _, trained = fit(problem, optimizer="perceptron")
    assert (trained.best.train_loss, trained.stopped_by) == (0, "converged_weights")


@pytest.mark.parametrize("optimizer", ["lbfgs", "conjugate_gradient"])
class TestWithoutAHiddenLayer:
    def test_is_linear_regression(self, optimizer):
        expected = LinearRegression().fit(NUMBERS.features, NUMBERS.targets).predict(NUMBERS.features)
        found = predict(*fit(NUMBERS, LINEAR, optimizer=optimizer), NUMBERS.features)
        assert found == pytest.approx(expected, abs=1e-4)

    def test_with_decay_is_ridge_regression(self, optimizer):
        peer = Ridge(alpha=0.5 * len(NUMBERS.features)).fit(NUMBERS.features, NUMBERS.targets)
        found = predict(*fit(NUMBERS, LINEAR, optimizer=optimizer, weight_decay=0.5), NUMBERS.features)
        assert found == pytest.approx(peer.predict(NUMBERS.features), abs=1e-4)

    def test_is_logistic_regression(self, optimizer):
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(FLAG.features, FLAG.targets[:, 0])
        found = expit(predict(*fit(FLAG, LINEAR, optimizer=optimizer), FLAG.features))
        assert found == pytest.approx(peer.predict_proba(FLAG.features)[:, 1:], abs=1e-4)

    def test_is_multinomial_regression_even_on_badly_scaled_inputs(self, optimizer):
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(CLASSES.features, CLASSES.targets.argmax(1))
        skewed = CLASSES._replace(features=CLASSES.features * [0.05, 1, 1, 3] + [0.5, 1, 0, -2])
        found = softmax(predict(*fit(skewed, LINEAR, optimizer=optimizer), skewed.features), axis=1)
        assert found == pytest.approx(peer.predict_proba(CLASSES.features), abs=2e-3)


@pytest.mark.parametrize("optimizer", ["hill_climbing", "annealing"])
def test_random_search_closes_in_on_least_squares(optimizer):
    problem = linear_problem("numbers", outputs=1)
    expected = LinearRegression().fit(problem.features, problem.targets).predict(problem.features)
    found = predict(*fit(problem, LINEAR, optimizer=optimizer, epochs=1500), problem.features)
    assert found == pytest.approx(expected, abs=0.03)


def test_annealing_can_leave_a_local_minimum_that_holds_hill_climbing():
    """One tanh unit can fit either flank of a bump. It starts on the flank that explains less."""
    x = np.linspace(-3, 3, 40)[:, None]
    bump = NUMBERS._replace(features=x, targets=1.0 * ((x > -2.2) & (x < 0.5)))
    shape = {"hidden": [1], "initial_weights": [[[4.4, 2]], [[0.25, 0.25]]]}

    def best_of_several_walks(optimizer):
        options = {"optimizer": optimizer, "learning_rate": 0.3, "epochs": 2000}
        return min(fit(bump, shape, seed=seed, **options)[1].best.train_loss for seed in range(8))

    assert best_of_several_walks("annealing") < 0.9 * best_of_several_walks("hill_climbing")


def orthogonalised(matrix):
    """Three Newton-Schulz steps, applied to the singular values themselves."""
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
    return left * values @ right * max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_decay_schedule_and_betas_follow_the_formulas(optimizer):
    network, steps = Network(4, (7, 3), 3, skip=True), 16
    objective = Objective(network, Loss("softmax"), CLASSES.examples())
    weights = network.random_weights(np.random.default_rng(0))
    first, second = np.zeros((2, network.parameters))
    for step, share in enumerate(warm_up_then_cosine(np.arange(1, steps + 1), steps), start=1):
        gradient = objective.value_and_gradient(weights)[1]
        first, second = 0.8 * first + 0.2 * gradient, 0.9 * second + 0.1 * gradient**2
        change = 0.02 * first / (1 - 0.8**step) / np.sqrt(second / (1 - 0.9**step))
        if optimizer == "muon":
            ahead = network.layers(0.2 * gradient + 0.8 * first)
            for layer, direction in zip(network.layers(change)[:-1], ahead, strict=False):
                layer[...] = 0.02 * orthogonalised(direction)
        weights = np.float32(weights * (1 - share * 0.02 * 0.5 * network.decay_mask()) - share * change)
    _, trained = fit(
        CLASSES,
        {"hidden": [7, 3], "skip": True},
        optimizer=optimizer,
        learning_rate=0.02,
        adam_learning_rate=0.02,
        momentum=0.8,
        beta2=0.9,
        weight_decay=0.5,
        schedule="cosine",
        batch_size="full",
        epochs=steps,
        **EVERY_EPOCH,
    )
    assert trained.weights == pytest.approx(weights, abs=1e-4)


def test_the_schedule_warms_up_for_a_tenth_and_ends_near_zero():
    shares = warm_up_then_cosine(np.arange(1, 101), 100)
    assert shares[[0, 4, 9, 54, 99]] == pytest.approx([0.1, 0.5, 1, 0.5, 0], abs=0.01)
    assert shares.min() > 0


def test_averaging_is_a_moving_average_of_the_steps():
    options = {"optimizer": "backprop", "batch_size": "full", **EVERY_EPOCH}
    path = [fit(CLASSES, epochs=epochs, **options)[1].weights for epochs in range(1, 11)]
    expected = np.average(path, axis=0, weights=np.exp(np.arange(10) / 5))
    assert fit(CLASSES, epochs=10, averaging=0.5, **options)[1].weights == pytest.approx(expected, abs=1e-6)
