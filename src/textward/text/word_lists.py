"""Kinds of word that an attack must leave alone, or must not bring in. Every test ignores case."""

import re

LONGEST_WORD = 64
"""No list or table holds a longer word, so longer strings need no look-up and stay out of the caches."""

LONGEST_TARGET = 30
"""Of the words that the cleaner and the proofreader may write."""

CLITICS = frozenset({"s", "d", "m", "ll", "re", "ve"})
"""What an apostrophe joins to a whole word."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEGATED_AUXILIARY_STEMS = _words(
    "aren couldn didn doesn hadn hasn isn mightn mustn needn shan shouldn wasn weren wouldn"
)

# The same 198 words as NLTK's English list.
_STOP_WORDS = (
    _words("""
        a all an any both each few more most no other own same some such that the these this those
        he her hers herself him himself his i it its itself me my myself our ours ourselves she their theirs them
        themselves they we you your yours yourself yourselves how what when where which who whom why
        am are be been being can did do does doing had has have having is should was were will
        about above after against at before below between by down during for from in into of off on out over through
        to under until up with and as because but if nor or so than while
        again further here just not now once only then there too very
        ain d don haven ll m ma o re s t ve won y don't haven't won't
        he'd he'll he's i'd i'll i'm i've it'd it'll it's she'd she'll she's should've that'll
        they'd they'll they're they've we'd we'll we're we've you'd you'll you're you've
    """)
    | _NEGATED_AUXILIARY_STEMS
    | {stem + "'t" for stem in _NEGATED_AUXILIARY_STEMS}
)

_FUNCTION_WORDS = _STOP_WORDS | _words("""
    another anyone anything either enough everyone everything former latter least mine neither next nobody none noone
    nothing one others something whatever whoever whole whose first hundred
    cannot can't could may might must shall would used 'd 'll 'm 're 's 've n't ca wo
    across along among amongst around behind beside besides beyond due except onto per throughout thru toward towards
    upon via within without although unless whereas whether
    afterwards almost alone already also anyhow anyway anywhere back beforehand else elsewhere even ever everywhere
    formerly hence hereafter hereby herein hereupon however indeed latterly meanwhile moreover mostly namely never
    nevertheless nowhere otherwise please somehow sometime somewhere thence thereafter thereby therefore therein
    thereupon thus whence whenever whereafter whereby wherein whereupon wherever whither yet
""")

# Spanish "sin" and French "plus" and "point" are left out, being ordinary English words.
_FOREIGN_NEGATIONS = _words("""
    nicht nichts nie niemals niemand niemandem niemanden nirgends nirgendwo nein nix ohne weder kaum
    kein keine keinem keinen keiner keines keins keinesfalls keineswegs
    ne pas jamais rien aucun aucune sans ni nul nulle nullement guère personne
    nunca jamás jamas nada nadie ningún ningun ninguna ninguno ningunas ningunos tampoco apenas
    不 没 沒 无 無 非 未 别 別 勿 莫 否 甭 毋
""")
_NEGATIONS = (
    _words("""
        not no never none nor neither nothing nobody noone no-one nowhere without cannot non nope nah naught nought
        hardly barely scarcely seldom rarely ne'er nothin nt aint cant dont havent wont oughtnt
    """)
    | _FOREIGN_NEGATIONS
    | _NEGATED_AUXILIARY_STEMS
    | {stem + "t" for stem in _NEGATED_AUXILIARY_STEMS}
)
_ELIDED_NEGATIONS = tuple("n'" + letter for letter in "aeiouyhéèêô")  # French: n'est, n'y

_NUMBERS = _words("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    dozen first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth seventieth
    eightieth ninetieth hundredth thousandth millionth billionth half twice thrice
    twos threes fours fives sixes sevens eights nines tens twenties thirties forties fifties sixties seventies eighties
    nineties dozens hundreds thousands millions billions trillions thirds fourths fifths tenths
""")

# Words whose usual sense is innocent (screw, queen, spade, cracker) are left out.
_OBSCENITIES = _words("""
    arse arsehole ass asshat asshole asswipe badass ballsack bastard bitch bitchy blowjob bollock bugger bullcrap cock
    cocksucker cocksucking crap crappy cum cumshot cunt dammit damn damnit dick dickhead dickwad dildo douche douchebag
    dumbass fatass goddam goddamn goddamnit handjob hardass jackass jackoff jerkoff jism jizz kickass nookie nooky piss
    pissy poontang prick pussy putz schlong shag shat shite shtup skank skanky slut slutty smartass stfu tit tittie
    titty tosser turd twat wank wanker whore whoreson wtf
""")
_SLURS = _words("""
    beaner blackamoor boche caffer caffre chinaman chinamen chink coolie cooly coon dago darkey darkie darky dyke fag
    faggot faggy fagot ginzo gook greaseball gyp half-breed half-caste homo honkey honkie honky hymie injun jap jigaboo
    kaffir kafir kike kraut krauthead lesbo libtard mammy mongoloid mulatto negress negro negroid nig nigga niggah
    niggaz nigger nigra paki paleface papist picaninny piccaninny pickaninny polack poof poofter poove raghead redskin
    retard sambo sheeny shegetz shemale shiksa shikse slant-eye spaz spic spick spik squaw towelhead tranny wetback
    whitey wog wop yid
""")
_OBSCENE_ROOT = re.compile("fuck|shit(?!a(?!ss)|su|z)")  # but not shitake or Matsushita
_INNOCENT_LOOKALIKES = _words("""
    cocked cocking craps damning japed japes japing pricked pricking retarding spiced spices spicing spiked spikes
    spiking mishit mishits cushitic
""")


def _with_inflections(word: str) -> set[str]:
    if word.endswith("y"):
        return {word, word + "s", *(word[:-1] + ending for ending in ("ies", "ier", "iest"))}
    stems = {word.removesuffix("e"), word + word[-1]}
    return {word, word + "s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))}


_OFFENSIVE = frozenset().union(*map(_with_inflections, _OBSCENITIES | _SLURS))


def _normalise(word: str) -> str:
    return word.lower().replace("’", "'") if len(word) <= LONGEST_WORD else ""


def is_stop_word(word: str) -> bool:
    """Whether NLTK's English stop list holds the word. PWWS and DeepWordBug skip these."""
    return _normalise(word) in _STOP_WORDS


def is_function_word(word: str) -> bool:
    """Whether the word is a stop word, or another pronoun, preposition, auxiliary or linking adverb."""
    return _normalise(word) in _FUNCTION_WORDS


def is_negation(word: str) -> bool:
    """Whether the word negates, in English, German, French, Spanish or Chinese."""
    word = _normalise(word)
    return word in _NEGATIONS or word.endswith(("n't", "n`t", "n´t", "nʼt")) or word.startswith(_ELIDED_NEGATIONS)


def is_foreign_negation(word: str) -> bool:
    """Whether the word negates in one of the languages other than English."""
    return _normalise(word) in _FOREIGN_NEGATIONS


def is_number_word(word: str) -> bool:
    """Whether the word spells out a number in English: two, dozen, third, twenty-one."""
    return _NUMBERS.issuperset(_normalise(word).split("-"))


def is_offensive(word: str) -> bool:
    """Whether the word is an English slur or obscenity, in any inflection or as part of a hyphenated word."""
    word = _normalise(word).removesuffix("'s")
    if word in _INNOCENT_LOOKALIKES:
        return False
    if word in _OFFENSIVE or _OBSCENE_ROOT.search(word):
        return True
    return "-" in word and word != "honky-tonk" and any(map(is_offensive, word.split("-")))
