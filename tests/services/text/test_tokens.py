from services.text.tokens import terms, words


def test_words_are_folded_and_all_kept():
    assert words("The Wi-Fi isn’t up_2 Zoë") == ["the", "wi", "fi", "isn", "t", "up", "2", "zoë"]


def test_terms_are_stems_without_stop_words_and_join_compounds():
    assert terms("The Wi-Fi is dropping") == ["wifi", "wi", "fi", "drop"]
