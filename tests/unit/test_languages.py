"""Which texts the English models may read, and what becomes of the others. The cases are model-written."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tiny_model import HEADS, WIDTH, write_tiny_model
from workers.judgement.embeddings import MULTILINGUAL_MODEL, embedding_model
from workers.judgement.language import is_english
from workers.judgement.meaning import Meaning
from workers.judgement.model_reach import MULTILINGUAL_MARK, standard_cosines
from workers.judgement.negation import is_plain_negation
from workers.judgement.words import share_particulars, spellings, terms


@pytest.mark.parametrize(
    "text",
    [
        "Run the migration before the rollout.",
        "kubectl rollout undo deploy/web",
        "Click 保存 before you close the dialog.",
        "Set the label to `注文を確定する` in the basket.",
        "Restart Zürich cluster",
        "Use a naïve retry, as the café's router drops packets.",
        "Workers die per request under MIT licence checks",
        "Keep α below 0.05",
        "Run du -sh before cleaning",
        "",
    ],
)
def test_english_may_quote_names_code_and_labels(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "上线前先清空队列。",
        "提交前运行 npm run lint",
        "リリース前にキューを空にする",
        "릴리스 전에 큐를 비우세요",
        "Очистите очередь перед выпуском.",
        "ล้างคิวก่อนปล่อยเวอร์ชัน",
        "रिलीज़ से पहले कतार खाली करें",
        "Leere die Warteschlange vor dem Release.",
        "Vacía la cola antes de publicar.",
        "Videz la file avant de publier.",
        "Svuota la coda prima della pubblicazione.",
        "Maak de wachtrij leeg voor een release.",
        "Wyczyść kolejkę przed wydaniem.",
        "Task: 调整重试\nThe user said: “以后重试最多三次，不要再多了。”",
    ],
)
def test_other_languages_are_known_by_script_accents_or_small_words(text):
    assert not is_english(text)


@given(st.lists(st.sampled_from(["不要", "重建", " ", "nie", "der", "é", "не", ".", "x"]), max_size=20).map("".join))
def test_no_text_is_its_own_negation_and_code_changes_no_language(text):
    assert not is_plain_negation(text, text)
    assert is_english(f"Always keep `{text} ` in the file")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("夜间可以重建索引。", "夜间不要重建索引。", True),
        ("必须跳过缓存", "禁止跳过缓存", True),
        ("夜間に索引を再構築すること。", "夜間に索引を再構築しないこと。", True),
        ("밤에 색인을 재생성하세요.", "밤에 색인을 재생성하지 마세요.", True),
        ("Всегда перестраивайте индекс ночью.", "Никогда не перестраивайте индекс ночью.", True),
        ("Baue den Index immer nachts neu.", "Baue den Index nie nachts neu.", True),
        ("夜间可以重建索引。", "白天不要重建索引。", False),
        ("夜间不要重建索引。", "夜间禁止重建索引。", False),
        ("夜间必须重建索引。", "夜间可以重建索引。", False),
        ("Nutze immer Port 80.", "Nutze nie Port 8080.", False),
        ("不要", "可以", False),
    ],
)
def test_a_plain_negation_has_the_same_words(a, b, expected):
    assert is_plain_negation(a, b) == is_plain_negation(b, a) == expected


@pytest.mark.parametrize(
    ("a", "b", "shared"),
    [
        ("上线之前一定要清空队列", "帮我清空消息队列", {"清空", "队列"}),
        ("上线之前一定要清空队列", "吃饭之前一定要洗手", set()),
        ("サーバーを再起動してください", "サーバの設定を確認してください", {"サーバ"}),
        ("queueを空にすること", "queueの設定", {"queue"}),
        ("대기열을 초기화하세요", "대기열 초기화를 해 주세요", {"대기열", "초기화"}),
        ("Всегда очищайте очередь перед выпуском", "Перед обедом всегда проверь очереди", {"очеред"}),
        ("Leere die Warteschlange vor dem Start", "Wasche die Hände vor dem Essen", set()),
        ("कतार खाली करें", "किताब खोलें", set()),
        ("Use password=[REDACTED]", "Send [REDACTED]", set()),
    ],
)
def test_texts_share_terms_for_their_subject_and_not_for_their_grammar(a, b, shared):
    assert set(terms(a)) & set(terms(b)) == shared


@given(st.text("队列のをキュー대기을ёकाก a_.-1é", max_size=30))
def test_each_term_is_spelled_by_a_part_of_its_text(text):
    spelled = spellings(text)
    assert all(term and spelled[term] in text for term in terms(text))


def test_a_mask_may_hide_what_sets_two_texts_apart():
    assert not share_particulars("Sign with key=[REDACTED]", "Always sign with key=[REDACTED]")
    assert share_particulars("Sign with key=[REDACTED]", "sign with key=[REDACTED].")


@pytest.mark.parametrize(
    ("other", "expected"),
    [("请清空订单队列。", True), ("清空邮件队列", False), ("不要清空订单队列", False), ("Empty the queue", False)],
)
def test_an_english_models_vectors_do_not_make_chinese_goals_one(other, expected):
    one_vector = np.array([1, 0], "<f2").tobytes()
    mine, theirs = (Meaning(it, "english", one_vector) for it in ("清空订单队列", other))
    assert mine.cosine(theirs) is None
    assert mine.is_same_as(theirs) == expected


def test_a_multilingual_models_cosine_counts_for_less_and_keeps_its_order():
    cosines = np.linspace(0, 1, 101, dtype=np.float32)
    standard = standard_cosines(f"{MULTILINGUAL_MARK}a", cosines)
    assert (np.diff(standard) > 0).all()
    assert (standard[0], standard[40] < 0.4, standard[100]) == (0, True, 1)
    assert (standard_cosines("a", cosines) == cosines).all()


def test_a_model_with_no_onnx_file_computes_what_bert_does(tmp_path):
    weights = write_tiny_model(tmp_path, ["清空", "队列"])

    def dense(x, name):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (weights[f"embeddings.{it}_embeddings.weight"] for it in ("word", "position", "token_type"))
    x = norm(word[[1, 2, 1]] + place[:3] + kind[0], "embeddings")
    query, key, value = (dense(x, f"attention.self.{it}").reshape(3, HEADS, -1) for it in ("query", "key", "value"))
    odds = np.exp(np.einsum("ahd,bhd->hab", query, key) / math.sqrt(WIDTH / HEADS))
    mixed = np.einsum("hab,bhd->ahd", odds / odds.sum(-1, keepdims=True), value).reshape(3, -1)
    x = norm(dense(mixed, "attention.output.dense") + x, "encoder.layer.0.attention.output")
    inner = dense(x, "intermediate.dense")
    inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
    expected = norm(dense(inner, "output.dense") + x, "encoder.layer.0.output").mean(axis=0)

    embedder = embedding_model(str(tmp_path)).get()
    assert embedder.fingerprint.startswith(MULTILINGUAL_MARK)
    assert embedder.embed("清空 队列 清空") == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)


def test_one_word_chooses_the_multilingual_model():
    assert embedding_model("Multilingual").source == MULTILINGUAL_MODEL
