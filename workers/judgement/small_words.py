"""The small words of several languages. They show which language a text is in, and nothing of what it is about."""


def word_set(text: str) -> frozenset[str]:
    """Return the words of a text, so that a long list can be written without quotes and commas."""
    return frozenset(text.split())


ONLY_ENGLISH = word_set(
    """the and that this these those with without from into when while where which what why how before after because
    always never not should must would could can cannot are were been has have does did you your they their it its
    there than then only each every any about instead first use don't doesn't isn't it's if or but our to of for
    by be up out"""
)

ALSO_ENGLISH = word_set(
    """die den man hat war bin im um des mit o e y u w z de del en la las lo los con sin son es al un se si su le
    du et au est ce ne par pour sans sur plus pas os com dos da em na ao il per non di come fare prima ma ha van
    met door op te er dan als om att av till sig dig bare ved po od ve ini ke ada nada ante hay todo todos"""
)
"""Small words of other languages that English or code has too."""

OTHER_LANGUAGES = word_set(
    # German
    """ der das dem ein eine einen einem einer eines und oder aber nicht nie niemals immer kein keine keinen ist
    sind wird werden wurde haben muss müssen soll sollte darf kann können für von vom vor nach bei beim aus auf über
    unter ohne zum zur durch wenn weil dass bevor nachdem auch noch nur schon zuerst bitte sich sie ich wir ihr mir
    mich uns wie wer warum welche diese dieser dieses jedem jeder jede jeden alle heute gibt zu ob"""
    # Spanish and Portuguese
    """ el para una unos unas por que qué cómo cuando cuándo donde dónde antes después siempre nunca pero porque
    está están este esta esto estos estas ese esa eso cada toda todas debe debes puede hacer haz muy más sobre entre
    desde hasta hoy cuál tiene sus uma não nao sempre depois quando onde pelo pela pelos nas nos seu sua são foi
    deve pode fazer faça muito mais isso isto esse essa você hoje qual também sem"""
    # French and Italian
    """ les une aux dans avec avant après toujours jamais mais donc qui quoi quel quelle cette ces sont être faut
    doit peut faire fait vous nous votre notre leur chaque tous tout toute toutes très lors parce où à elle je moi
    gli della delle dello degli dei nel nella alla sul sulla dal dalla che mai dopo senza sono è questo questa ogni
    tutti anche più perché essere può oggi cosa uno"""
    # Dutch and the Nordic languages
    """ het een niet nooit altijd geen voor naar bij uit zijn wordt worden moet maar omdat deze dit dat wat hoe ook
    eerst elke alleen niets werd heeft tijdens zonder voordat och är inte aldrig alltid innan efter före för på som
    det ett ska måste från og ikke altid aldri før skal til fra ei että aina koskaan ennen jälkeen älä"""
    # Polish, Czech, Turkish, Indonesian and Vietnamese
    """ się jest są przed przez dla oraz lub czy jak zawsze nigdy należy aby że tego před vždy nikdy jsou nebo když
    bir için ile önce sonra asla değil veya şu çok zaman yang untuk dengan tidak jangan selalu sebelum setelah dari
    pada itu dapat bisa dalam setiap hanya sebagai oleh jika adalah harus akan atau và của là không luôn trước khi
    cho các một được phải này với"""
    # Russian and Ukrainian
    """ и в во не на с со к ко у о об от до по за из для при про без над под перед после через а но или если что
    чтобы как когда где это этот эта эти то так все всё всегда никогда нужно надо нельзя можно должен следует только
    уже ещё еще бы ли же был была было были быть есть я мы вы ты он она они его её их мне нам свой пожалуйста
    сначала какой какая какие сегодня і й та що як це з від після завжди ніколи потрібно треба"""
    # Greek, Arabic, Hebrew and Hindi
    """ και το η ο τα οι του της των τη την τον να σε με για από πριν μετά δεν μην πάντα ποτέ είναι في من على إلى عن
    مع لا ما هذا هذه أن قبل بعد دائما يجب هو هي كل של את על עם לא זה לפני אחרי תמיד כל יש का की के को में से पर है
    हैं और नहीं मत यह वह एक लिए पहले बाद हमेशा करें करना क्या"""
    # Korean
    """ 전 전에 전에는 후 후에 뒤 먼저 반드시 항상 절대 절대로 꼭 및 또는 그리고 이 그 저 것 수 때 등 좀 더 안 못
    주세요 하세요 마세요 합니다 한다 해야 하지 해 줘 있다 없다 있는 없는 있습니다 위해 대한 모든 어떻게 무엇 뭐 오늘"""
)
"""Small words of other languages that English lacks."""
