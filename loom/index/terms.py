"""Tell a text's language, and turn it into index terms. SQLite only ever sees the terms, split at spaces."""

import re
from collections.abc import Iterable
from functools import cache

from Stemmer import Stemmer

from loom.core.patterns import compiled_on_use
from loom.index.spelling import ACCENTS, as_read, without_strokes
from loom.index.spelling import without_accents as without_accents

DEFAULT = "english"
_FUNCTION_WORDS = {
    "english": "a about after again all also am an and any are as at be been before being but by can could did didn do "
    "does doesn doing don for from had has have he her here hers him his how i if in into is isn it its many me much "
    "my not of on or our s she should so some t than that the their them then there these they this those to us was "
    "we were what when where which while who whom whose why will with would you your",
    "german": "aber als am an auch auf aus bei bin bis da das dass dem den der des dessen die diese diesem dieser "
    "dieses du durch ein eine einem einen einer eines er es für gibt habe haben hat hatte ich ihr ihre im in ist kann "
    "mein meine meinem meinen meiner mich mir mit nach nicht oder sein seine sich sie sind um und viel viele vom von "
    "wann war waren warum was welche welchem welchen welcher welches wem wen wer werden wie wir wird wo wurde wurden "
    "zu zum zur über",
    "french": "a ai au aux avec ce ces cette combien comment d dans de des du elle en est et il ils j je l la le les "
    "leur ma mais mes mon ne nous on ou où par pas pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se "
    "ses son sont sur un une vous à était été",
    "spanish": "a al como con cuál cuáles cuándo cuánto cuántos cómo de del dónde el ella en es esta este está fue ha "
    "hay la las lo los me mi mis no o para pero por que quién qué se son su sus un una y yo",
    "italian": "a al alla anche che chi come con cosa da dei del della di dove e gli ha ho i il in io l la le lo ma mi "
    "mia mio nel nella non per perché quale quando quanto questo si sono su un una è",
    "portuguese": "a ao as com como da das de do dos e ele ela em está eu foi mais mas meu minha na no não o onde os "
    "ou para por qual quando quanto que quem se seu sua são um uma é",
    "dutch": "aan als bij dat de deze die dit door een en er heb heeft het hij hoe ik in is maar met mijn naar niet "
    "of om ook op te uit van voor waar waarom wanneer was wat we welke werd wie wordt ze zijn",
    "swedish": "att av de den det du en ett från för han har hon hur i inte jag kan med men min mitt när och om på "
    "sig som till vad var varför vem vi vilka vilken är",
    "russian": "а был была было бы в вы где для до же за и из или к как какая какие какой когда кто ли мне мой моя мы "
    "на не но о он она они от по почему с сколько то у что это я",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_EVERY_FUNCTION_WORD = frozenset().union(*FUNCTION_WORDS.values())

# Words that frame a question more than they name its subject. In a small vault they are rare, and would mislead.
_FRAMING = (
    "according anything between both currently describe described done during each else ever get happen happened kind "
    "kinds know likely make mention mentioned note notes other recently said say something sort tell thing "
    "things think type types use want write wrote"
)
FRAMING_WORDS = frozenset(_FRAMING.split())
COMPOUNDING = ("german", "dutch", "swedish")

# Stemmers only cut endings, yet a question asks "when did I go" of a note that says "went". Forms that are also
# common words of their own (left, saw, rose, lit, bit) are left out.
_IRREGULAR_ENGLISH = (
    "become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, "
    "choose chose chosen, come came, deal dealt, dig dug, draw drew drawn, drink drank drunk, drive drove driven, "
    "eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, "
    "forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, "
    "grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, "
    "learn learnt, lend lent, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, run ran, "
    "say said, see seen, seek sought, sell sold, send sent, shake shook shaken, show shown, sing sang sung, sit sat, "
    "sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, swim swam swum, "
    "take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, "
    "wake woke woken, wear wore worn, win won, write wrote written, "
    "child children, foot feet, man men, mouse mice, tooth teeth, woman women"
)
BASE_FORMS = {
    "english": {form: base for base, *forms in map(str.split, _IRREGULAR_ENGLISH.split(",")) for form in forms}
}

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: spaces do not end words, so character pairs stand in.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
VOWEL_SIGNS = f"{ACCENTS}\u0900-\u0963\u0971-\u0dff"
CACHED_TOKENS = 500_000
PUNCTUATION = "()[]*_.,;:!?\"'"
LINE_END = "|"  # FTS5 passes over it
# Digits in groups are one number: 12,500, 12'500 and 1,25,000. With points or spaces they may be, so both are terms.
GROUPED = compiled_on_use(r"(?<![\d.])(?<!\d[,'’])[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|['’]\d{3})(?:[,'’]\d{3})*(?!,?\d)")
MAY_BE_GROUPED = compiled_on_use(r"[,'’][0-9]{3}")
WITH_POINTS = compiled_on_use(r"[1-9]\d{0,2}(?:\.\d{3})+")
WITH_SPACES = compiled_on_use(r"[1-9](?<![\w.,:/-].)[0-9]{0,2}+(?:[ \xa0\u2009\u202f][0-9]{3}(?!\d))+")
PRODUCT = compiled_on_use(r"\w\*\w+\*\w")  # width*height*depth looks just like un*believ*able


def language_of_text(text: str) -> str:
    return language_of(text[:2000].lower().split())


def language_of(words: Iterable[str], among: Iterable[str] = FUNCTION_WORDS) -> str:
    """The language with the most different function words here. A tie goes to the first of `among`."""
    distinct = _EVERY_FUNCTION_WORD.intersection(words)
    return max(among, key=lambda language: len(distinct & FUNCTION_WORDS[language]), default=DEFAULT)


@cache
def _word_pattern(ascii_only: bool) -> re.Pattern[str]:
    # The full pattern takes milliseconds to compile, which a plain English search can skip.
    special = r"\d+(?:\.\d+)+|[a-z]+\+\+|\b[a-z]#(?!\w)"
    if ascii_only:
        return re.compile(rf"{special}|[a-z0-9]+")
    emoji = "\u2600-\u27bf\U0001f300-\U0001faff"
    return re.compile(rf"{special}|[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[{VOWEL_SIGNS}])+|[{emoji}]")


def words_in(text: str) -> list[str]:
    text = as_read(text)
    if ("," in text or "'" in text or "’" in text) and MAY_BE_GROUPED.search(text):
        text = GROUPED.sub(lambda number: _digits(number[0]), text)
    return _word_pattern(text.isascii()).findall(text)


def spaced_numbers(text: str) -> list[str]:
    """List the numbers that a text may have in groups, as 12500 for "12 500"."""
    return [*map(_digits, WITH_SPACES.findall(text))]


def ungrouped(word: str) -> list[str]:
    """Give 12500 for "12.500", and nothing for any other word."""
    return [_digits(word)] if "." in word and WITH_POINTS.fullmatch(word) else []


def _digits(number: str) -> str:
    return "".join(filter(str.isdecimal, number))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{UNSPACED}]", word))


def pairs(word: str) -> list[str]:
    return [word[at : at + 2] for at in range(max(1, len(word) - 1))]


class Analyzer(dict[str, str]):
    """Maps a run of non-space characters to its terms, and remembers it: most tokens in a vault are repeats."""

    def __init__(self, language: str) -> None:
        self._stemmer, self._base_forms = Stemmer(language, 0), BASE_FORMS.get(language, {})
        # A stemmer takes a letter that its language lacks for a consonant, and would cut Børge and Borge differently.
        self._known_letters = without_accents if language == DEFAULT else without_strokes

    def stem(self, word: str) -> str:
        word = word if word.isascii() else self._known_letters(word)
        stem = self._stemmer.stemWord(self._base_forms.get(word, word))
        return without_accents(stem if len(stem) > 1 else word)  # or "AED" would match every "a"

    def terms(self, text: str) -> str:
        terms = " ".join(map(self.__getitem__, text.split()))
        return " ".join([terms, *spaced_numbers(text)]) if WITH_SPACES.search(text) else terms

    def phrase(self, words: Iterable[str]) -> str:
        """Give the terms that stand in a row wherever these words do."""
        return " ".join(map(self.__getitem__, words))

    def terms_by_line(self, text: str) -> str:
        return self.terms(text.replace("\n", " \0 "))

    def __missing__(self, token: str) -> str:
        if len(self) > CACHED_TOKENS:
            self.clear()
        bare = token.strip(PUNCTUATION)
        if bare.isascii() and bare.isalpha():  # most are, and need no pattern
            word = bare.lower()
            joined = self[token] = self.stem(word) if word == token else self[word]
            return joined
        terms: list[str] = [LINE_END] if token == "\0" else []
        words = words_in(token)
        if "*" in bare and PRODUCT.search(bare):
            words = list(dict.fromkeys([*words, *words_in(bare.replace("*", " "))]))
        for word in words:
            if is_unspaced(word):
                terms += [*pairs(word), *word]
            elif "." in word:
                terms += [word, *word.split("."), *ungrouped(word)]
            else:
                terms.append(self.stem(word))
        joined = self[token] = " ".join(terms)
        return joined


@cache
def analyzer(language: str) -> Analyzer:
    return Analyzer(language)
