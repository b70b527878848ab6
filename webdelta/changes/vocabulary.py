"""The few words that give an edit its weight, in widely used languages. Numbers and dates need no such list."""

import re


def _any_of(words: str, unspaced: str = "") -> re.Pattern[str]:
    """`words` are patterns for whole words. The `unspaced` are found inside any run of text."""
    return re.compile("|".join([rf"\b(?:{'|'.join(words.split())})(?!\w)", *unspaced.split()]), re.IGNORECASE)


NEGATION = _any_of(
    r"""
    not no never none nor neither cannot without except unless \w+n['’]t
    nicht kein\w* nie niemals ohne weder außer ne pas jamais aucune? sans ni sauf
    non senza mai nessun\w? nunca sin ningun\w? ningún não sem nenhum\w? niet geen nooit zonder
    inte ikke ej ei nem değil не нет ни без никогда ні δεν μην لا ليس لن לא नहीं không tidak
    """,
    r"\bn['’] 不 没 無 无 勿 ない ません 않 없 ไม่",
)
OBLIGATION = _any_of(
    r"""
    must shall should may can ought required? requires mandatory optional obliged prohibited forbidden allowed permitted
    muss müssen musst soll sollen sollten? darf dürfen kann können verpflichtet erforderlich verboten erlaubt
    doit doivent devez devra devrai(?:t|ent) faut peut peuvent pouvez obligatoires? facultati(?:f|ve)s? interdite?s?
    deben? deber[áí]a?n? pueden? obligatori[oa]s? prohibid[oa]s? deve devem devono pode podem può possono vietat[oa]
    moet moeten mag mogen verplicht måste skall musi muszą долж(?:ен|на|но|ны) обязан\w? может могут запрещ\w+ يجب
    """,
    "必须 必須 应当 禁止 なければ 해야",
)
REVISED = _any_of(
    r"""
    updated? modified revised edited reviewed aktualisiert geändert bearbeitet stand jour modifi\w+
    actualiza\w+ atualiza\w+ aggiorna\w+ bijgewerkt gewijzigd обновл\w+
    """,
    "更新 수정",
)
VIEWS = _any_of(
    r"""
    views viewed pageviews hits visits aufrufe aufgerufen abgerufen angesehen zugriffe vues consultée? visitas vistas
    visualizzazioni visualizzat[oa] visualizações weergaven bekeken wyświetle\w+ просмотр\w*
    """,
    "浏览 瀏覽 閲覧 조회",
)
# What each language calls itself, and what English calls the commonest.
LANGUAGES = _any_of(
    """
    english deutsch français español italiano português nederlands polski svenska dansk norsk suomi čeština magyar
    română türkçe русский українська ελληνικά العربية עברית हिन्दी indonesia việt german french spanish italian
    """,
    "日本語 中文 한국어 ไทย",
)
