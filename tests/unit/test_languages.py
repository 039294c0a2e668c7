"""Which texts the English models may read, and what becomes of the others. The cases are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.judgement.language import is_english
from workers.judgement.negation import is_plain_negation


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
