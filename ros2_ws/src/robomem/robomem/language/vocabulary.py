"""Every word that an instruction may use, and the few that the grammar reads them as."""

import itertools
from functools import cache
from typing import NamedTuple

from robomem.language.spelling import plural, slips
from robomem.records import COLORS, SHAPES, TABLE

UNKNOWN = "?"
CORRECTION = "<correction>"  # idle at the start; later on it may take back what was said
HESITATION = "<hesitation>"  # idle, unless it stands between two things
NAME, NAMES = "<name>", "<names>"  # what an id, a given name or a part of one is read as
PERFORM = "<perform>"  # a verb that comes from a skill's definition

CONDITIONS = frozenset({"if", "unless", "given"})  # the last must be met; the others need not
VERBS = frozenset({
    "put", "drop", "stack", "lift", "take", "remove", "empty", "fill", "cover", "uncover", PERFORM,
    "leave", "touch", "repeat", "watch", "find", "swap", "unstack", "tidy", "undo", "same", "ensure",
    "otherwise", *CONDITIONS,
})  # fmt: skip
SEPARATORS = frozenset({",", ".", "and", "then", "but", "or", "plus"})
MOVERS = {"moved": "robot", "shifted": "other"}
HISTORIES = frozenset({"lifted", "highlighted", "held", "unmoved", *MOVERS})
VISITS = {"visited": "ever", "prepress": "before", "postpress": "after"}
LEVELS = frozenset({"top", "bottom"})
SIDES = frozenset({"left", "right", "middle", *LEVELS})
COLOR_WORDS = frozenset({*COLORS, "brown", "pink"})
_SHAPE_WORDS = (*SHAPES, "box", "container", "thing")
NOUNS = {
    **{shape: (shape, False) for shape in (*_SHAPE_WORDS, TABLE)},
    **{plural(shape): (shape, True) for shape in _SHAPE_WORDS},
    NAME: ("", False),
    NAMES: ("", True),
}  # word: shape, and whether it is plural


class Form(NamedTuple):
    word: str
    degree: int  # 0 for "big", 1 for "bigger" and 2 for "biggest"


_DEGREES = """
    big bigger biggest, small smaller smallest, tall taller tallest, short shorter shortest,
    long longer longest, wide wider widest, narrow narrower narrowest, thick thicker thickest,
    thin thinner thinnest, flat flatter flattest, round, square, rectangular"""
FORMS = {
    word: Form(words.split()[0], degree)
    for words in _DEGREES.split(",")
    for degree, word in enumerate(words.split())
}

DETERMINERS = frozenset({"the", "that", "a", "all", "both"})
QUALITIES = frozenset({*COLOR_WORDS, *FORMS, *SIDES, "other"})


class Bearing(NamedTuple):
    wording: str
    direction: tuple[int, int] | None  # x, y in the robot's base frame; None for any


BEARINGS = {
    "beside": Bearing("next to", None),
    "leftof": Bearing("to the left of", (0, 1)),
    "rightof": Bearing("to the right of", (0, -1)),
    "ahead": Bearing("in front of", (-1, 0)),
    "behind": Bearing("behind", (1, 0)),
}

# These may tell where a thing is now as well as where it is to go; the other links only the latter.
HOLDER_LINKS = frozenset({"in", "on", "under", "over"})
PLACE_LINKS = HOLDER_LINKS | BEARINGS.keys()
GOAL_LINKS = {"into": "in", "onto": "on", "to": "to", "formerly": "formerly"}
FORMERLY = frozenset({"was", "was before", "was earlier", "used to be"})
# "Home" is where a thing was before it was last moved, and "origin" where it first was.
RETURNS = frozenset({"back", "home", "origin"})
PARTICLES = frozenset({*RETURNS, "up", "down", "out", "alone", "too", "first", "last", "earlier", "adjacent"})

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: value for value, word in enumerate(_UNITS.split())}
NUMBERS |= {
    f"{ten} {unit}".removesuffix(" zero"): 20 + 10 * index + NUMBERS[unit]
    for index, ten in enumerate(_TENS.split())
    for unit in _UNITS.split()[:10]
}

# What the grammar reads: the ways to say it. A comma parts two ways, `|` gives a choice of one word and
# `?` makes a word optional. The longest way that matches wins. A word that is read as itself is in `PLAIN`.
WORDINGS = {
    "": """
        please, pls, plz, kindly, thanks|thx|cheers a? lot?, thank you so|very? much?, many thanks, hi, hello,
        hey, robot, ok, okay, alright, all right then, now, right now|away, just, simply, for me|us, quickly,
        carefully, gently, slowly, neatly, directly, straight, exactly, only, still, currently, already,
        can|could|would|will you, would you mind, do you mind, if you can|could|would|will please?,
        if you dont mind, if possible, would you be so kind as to, be so kind and, go ahead and, lets,
        i want|need you to, id like|love you to, i would like|love you to, you should|must, try to,
        you need|have to, your task|job|goal is to, the task|goal is to, be|make sure to|you,
        remember to, dont forget to, do not forget to, be careful, take care, start|begin by, colored,
        coloured, in total, in all, altogether, a total of, one by one, one at a time, in turn,
        one after another, one after the other, together, when you get a chance,
        thats all|it, that is all, goes|go|belongs|belong, should|must go|be, needs|need|has|have to go|be,
        should|must end up, should|must be put|placed|moved, instead, again, somewhere, anywhere,
        whole, entire, repeatedly, in any order, and|with its contents, with everything in it,
        yeah|yep|yes|yo|pal|mate|buddy|dude|asap|immediately|nicely|safely|softly|thanx|ty|okey, come on,
        can|could|would|will u|ya, you can|could|may, feel free to, as soon as possible, as soon as you can,
        would you be able to, are you able to, any chance you can|could, when|whenever youre ready,
        when you can, when you get a moment|second|sec|minute, good morning|afternoon|evening, hey|hi there,
        be a dear and, for a while, thanks|thank you? so|very much, thanks in advance,
        so that? it is, so that? its,
        is|are supposed to be|go,
        real|really quick|quickly, for now, for a moment|second|sec|bit|minute, this time, if you please,
        if you wouldnt mind, do me a favor|favour and?, id really? appreciate it if you|youd could|would?,
        it would|will help if you could|would?, id be grateful if you|youd could|would?,
        can|could|shall we,
        it would be great|nice if you could|would?, do you think you can|could, why dont you, how about you,
        i was wondering if you could, is it possible to, time to, its time to, we need to, to be|go,
        otherwise|else do nothing, if not do nothing, so i can see it,
        when you have a moment|second|minute, itd|thatd be great|nice|good|lovely if you could|would?,
        i think|guess|reckon, i suppose, youd better, you might as well, im going to need you to,
        help me, go on and, and were|youre all? done|finished, and thats it|all,
        for the time being, for fun, for starters, to be safe, to make room|space,
        obviously, of course, any order, lets see you, your first|next|last|final task|job is to,
        nice and gently|slowly|neatly|carefully, very carefully|gently|slowly,
        ought to go|be, can|could go, is|are going to go, needs|need|has|have to be put|placed|moved,
        needs|need to end up, ends|end up, plz|pls|please and thanks, please and thank you, tnx|thnx|ta""",
    CORRECTION: """
        oops|whoops|actually|maybe|perhaps|sorry|wanna|like|nevermind, never mind, scratch that,
        my bad|mistake,
        i|ive? changed my mind, change of plan|plans, on second thought|thoughts, wrong one, thats wrong,
        i mean|meant,
        all right, thats good|great|perfect|fine|nice|better, looks good|great, whatever you do""",
    HESITATION: "um|uh|er|erm|hmm|umm|uhh|uhm|hm|oh|ah, you know",
    UNKNOWN: "in the middle|center|centre of, the next|empty, reverse it|them, first|last one|block|thing",
    "put": """
        put|puts|putting, place|placing|placed, move|moving|moved, transfer|transferring|transferred,
        carry|carrying|carried, bring|bringing|brought, set|setting, add|adding|added,
        lay, stick, pop, toss, throw, deposit, insert, position, shift, relocate, deliver, transport, pack,
        gather, collect, sort, arrange, slide, scoot, chuck, plop, plonk, send, store, stash, tuck, dump,
        shove|balance|plunk|park|nudge|drag, i want|need, id like, i would like, pick up? and place,
        lets have, can|could|may i have|get, id prefer|love, id rather have, i would prefer|love,
        sticking|popping|laying|sliding|sending""",
    "put the": "rest|sit the",
    "put up down": "pick|lift up? and put|place|set down",
    "ensure": "make sure that?, ensure that?, make",
    "put back": "return|returning|returned, restore|reset",
    "put all things back": """
        reset|restore the table|scene|workspace, undo everything, undo everything you did, start all? over,
        go|revert|reset|return back? to the start|beginning, back to square one,
        undo it all, undo all of? that,
        go|revert|reset|return back? to how things|everything was|were at|in the start|beginning""",
    "drop": "drop|dropping|dropped, release, lower, let go of",
    "drop the thing held": """
        let go, let it|that go, let go of it|that, release it|that, open your|the hand|gripper|fingers""",
    "stack": """
        stack|stacking|stacked|pile, build|make|create|form me? a tower|stack|pile with|of|from|using?,
        build|make|create|form me? a little|small? tower|stack|pile out? of, build|make the tower|stack,
        build|make|create|form me? a little|small tower|stack|pile with|from|using?""",
    "unstack": "unstack|unstacking|unstacked, dismantle|disassemble|separate, take|pull|break apart",
    "unstack tower": """
        take|knock|break|tear|pull the|that|this tower|stack|pile down|apart|over,
        take|knock|break|tear down|over the|that|this tower|stack|pile,
        undo|topple|destroy|demolish|collapse|unbuild the|that tower|stack,
        get rid of the|that tower|stack""",
    "unstack it": "take|knock|break|tear|pull it|that apart, knock|break|tear it|that down|over, topple it",
    "unstack them": "take|pull|break them|those apart, split them|those up|apart, knock them down|over",
    "piled": "in|into a little|small|single? tower|stack|pile, on top of each other, on top of one another",
    "swap": """
        swap|swapping|swapped|switch|exchange|interchange,
        should|must swap|switch|exchange|trade places|positions|spots,
        swap|switch|exchange|trade the? places|positions|spots|locations of?""",
    "swap them": """
        swap|switch|exchange|trade their places|positions|spots|locations,
        swap|switch them|those|these two? around|over|round, swap|switch the two of them""",
    "undo": """
        undo|revert it|that|this?, reverse that|this, undo|revert|reverse what you just? did,
        undo|revert|reverse the|your|my|that last|previous task|instruction|command|action|one|thing|change,
        undo|revert|reverse the last thing you did, take that back, ctrl z,
        go back a|one step""",
    "put the thing moved nth -1 home": "undo|revert|reverse the|your|that last|previous move|step",
    "tidy": """
        tidy|tidying|clean|straighten things|everything? up, tidy, clear up,
        tidy|clean up? the table|desk up?, tidy|clean|clear up this|the|that mess, sort everything|things out,
        tidy up? time,
        tidy|clean things? up a bit|little, do a|the|some quick? tidy|tidying|cleanup up?, cleanup,
        apply|follow the|my|your|our standing? rules""",
    "away": """
        away, back? where it belongs|goes|lives, back? where they belong|go|live,
        back? where it|they should be|go,
        back? where it|they is|are supposed to be|go, according to the|my|your rule|rules""",
    "lift": """
        pick|picking|picked, lift|lifting|lifted, raise, grab|grabbing|grabbed, grasp, hold, fetch|fetching,
        retrieve, bring|give|hand|get|fetch|pass me, choose, select, hold on to?, hold onto, keep holding,
        keep hold of, hang on to, hang onto, grip, snag, scoop up""",
    "lift it": "give|hand|bring|pass it|that to me, hold it up? there|still|steady",
    "take": "take|taking|taken, get|getting, pull",
    "remove": "remove|removing|removed, unload, fish",
    "empty": """
        empty|emptying|emptied, clear|clearing|cleared, dump|clean|tip out, needs emptying|clearing,
        should|must be empty|emptied|clear|cleared, needs|has to be empty|emptied|clear|cleared""",
    "fill": "fill|filling|filled, load|loading|loaded",
    "cover": "cover|covered, hide, conceal",
    "uncover": "uncover|uncovering|uncovered, reveal|revealing|revealed, expose, show me",
    "leave": "leave|leaving, keep|keeping",
    "touch": "touch|touching, disturb|disturbing, use",
    "not touch": "ignore|ignoring, avoid touching|moving?, skip, hands off, stay away from",
    "not": """
        not, dont, do not, never, without, not to, remember not to, you must|should not, dont ever,
        be|make sure not to, be|make sure you dont, be|make sure to not, instead of, rather than""",
    "stop": "to? stop, youre done",
    "find": "find|locate|identify, look for",
    "if": "only? if, provided that?, as|so long as, check|see if|whether, assuming that?",
    ",": "if so",
    "unless": "unless, except if",
    "otherwise": "otherwise, or? else, if not, or otherwise",
    "isnt": "is|are not, isnt|arent",
    "it is": "its",
    "it isnt": "its not",
    "them is": "they are, theyre",
    "them isnt": "they are not, theyre not, they arent",
    "vacant": "is|are still|already|now? empty|clear|free",
    "occupied": "is|are not empty|clear|free, isnt|arent empty|clear|free, is occupied",
    "it vacant": "its still|already|now? empty|clear|free",
    "it occupied": "its not empty|clear",
    "exists": "there is|are, theres, you can? see",
    "exists no": "there is|are not, there isnt|arent, theres not",
    "no things": "nothing",
    "has": "has|have, contains|holds",
    "if carrying": "if youre|your still? holding|carrying, if you are still? holding|carrying",
    "then given": "when, as soon as, now that",
    **{
        f"then given {word}": f"once {word}, wait until|till {word}"
        for word in ("the", "both", "all", *COLORS)
    },
    "then given exists": """
        once there is|are, once theres, wait until|till there is|are, wait until|till theres""",
    "then given it": "once|when|after it is, once|when|after its, wait until|till it is",
    "then given them": "once|when|after they are, once|when|after theyre, wait until|till they are",
    "order recalled": """
        for each|every color|colour|cue|card shown?, of those|these colors|colours,
        of the colors|colours shown, repeat|copy|reproduce|recreate the|that sequence|order|pattern by""",
    "assorted": "of each color|colour",
    "repeat": """
        repeat|repeating it|this|that?, repeat|repeating this|that|the action|step|steps|process|motion|cycle,
        do|doing it|this|that|so, redo it|this|that?, do|repeat the same thing?, do|repeat what you just? did,
        do|repeat|redo the|your|my last|previous task|instruction|command|action|thing""",
    "repeat 1 more times": """
        do it|this|that again, repeat it|this|that? again, try it|this|that? again, the? same thing? again""",
    "watch": """
        watch|watching|watched, remember, observe|observing, memorize|memorise, look at, pay close? attention,
        keep track, keep an|your eye|eyes, wait for|until|while, follow, track, i will|am, ill,
        the cups will be|get shuffled|moved|swapped|mixed, the cups are|get shuffled|swapped|mixed,
        after|once|when the shuffle|shuffling|cups|cues|colours|colors|cards|demonstration|demo,
        wait until|till the shuffle|shuffling|cups|cues|colours|colors|cards|demonstration|demo""",
    "then same": """
        do the? same thing? again? but? with|for|to, the? same thing|deal? again|goes? but? for|with,
        likewise|ditto for?, do|repeat it|this|that again? but? with|for, repeat with|for,
        do it|this|that to,
        again but? with|for""",
    "then same the": "do the",
    "then": """
        then, next, after that|this|which, afterwards|afterward, finally, lastly, later, subsequently, second,
        secondly, third, thirdly, followed by, last of all, at|in the end, finish|end by, to finish,
        when|once|after done|finished, when|once|after youre|thats|its done|finished,
        when|once|after you|that|this|it are|is|have done|finished, once|after youve done that,
        once|after you have done that, after doing that|this|so""",
    "after": "after, after|once you have?, after|once youve, after having, when you have, when youve",
    "before": "before, before you, prior to",
    "earlier": "before that|this, beforehand, before doing that|this|so",
    "first": "first, firstly, first of all, to start|begin with?, before anything else",
    "and": "and, &, +, while",
    "plus": "plus, as well as, along|together with",
    "or": "or, nor",
    "too": "too, also, as well",
    "except": """
        except for?, but not, apart from, other than, excluding, with the exception of,
        that|which is|are not, that|which isnt|arent""",
    "except ones which in": "that|which is|are not already? in, that|which isnt|arent already? in",
    "except ones which on": "that|which is|are not already? on, that|which isnt|arent already? on",
    "in": "in, inside of?, within",
    "into": "right? into, in to, right in",
    "on": "on, right? on the? top of, upon, atop",
    "on it": "on top",
    "onto": "onto, on to, onto the? top of",
    "to": "to, over|across to, ->, →",
    "to there": "in|on|into? there, in|into|on|onto|to the same place, in with it|them",
    "into the thing holding": "in with",
    "under": "hidden|disappear|vanish? under|underneath|beneath, hidden|covered by",
    "over": "over, over the? top of, upside down over",
    "from": "from, out of, off of, from inside|within|on, from the? top of, from out|off of, away from",
    "from it": "out|off of there, from there",
    "beside": """
        right? next to, right? beside|alongside|by|near, right? close|near|adjacent to, over next to,
        over beside|by|near, off? to the|one side of, nearby, closer|nearer to,
        a bit|little closer|nearer to""",
    "nearest": "nearest|closest to?",
    "furthest": "furthest|farthest away? from",
    "adjacent": "side by side, next|close to each other, beside|near each other, next to one another",
    **{f"{side}of": f"{side} of, over? to the {side} of" for side in ("left", "right")},
    # These may also mean a part of the thing's own surface.
    **{
        f"{side}of side": f"on|at the {side} of, on|at|to the {side} hand? side of"
        for side in ("left", "right")
    },
    **{f"{side}of it": f"to|on its {side}" for side in ("left", "right")},
    "ahead": "right? in front of",
    "behind": "right? behind, in back of",
    "out": "out, off, out of the|my way",
    "down": "down, aside, off? to one|the side, wherever|anywhere you like|want",
    "back": "right? back",
    "home": """
        to? where|how it|they was|were just? before|earlier|previously?, to? where it|they just was|were,
        to? where it|they came from, to? where you got|took|found it|them from?, to? where it|they used to be,
        the way it|they was|were before?,
        to|in|into its|their previous|old|last? place|spot|position|location,
        to|in|into their previous|old? places|spots|positions|locations,
        to? where it|they was|were before that""",
    "origin": """
        to? where|how it|they was|were originally|initially, to? where it|they originally|first was|were,
        to? where it|they originally? started|began off|out|from?, to? where it|they was|were at first,
        to? where|how it|they|things|everything was|were at|in the very? start|beginning,
        to? where|how it|they|things|everything was|were when|before we started|began,
        to? where it|they was|were to begin with,
        the way it|they was|were at|in the very? start|beginning,
        to|in|into|at its|their|the original|starting|initial|start place|spot|position|location,
        to|in|into|at their|the original|starting|initial places|spots|positions|locations""",
    "alone": """
        alone, be, untouched, where it is, where they are, as it? is, as they are, in place, unmoved""",
    "which": "that|which is|are sitting|lying?, thats, sitting, lying, resting",
    "hiding": """
        that|which? hides|covers|conceals, that|which hide|cover|conceal|hid|covered, under which,
        that|which? is|are|was? hiding|covering|concealing, thats hiding|covering|concealing, where""",
    "the thing hiding": """
        what|whatever hides|covers|conceals, what|whatever is|was hiding|covering|concealing,
        whats|whatevers hiding|covering|concealing""",
    "the thing hiding the hidden thing": "the cover",
    "lifted": """
        that|which was|were previously|just? picked|lifted up? before|earlier?,
        that? i|you|we previously|just? picked|lifted up before|earlier, previously picked|lifted up?""",
    "held": """
        that|which? youre|your holding|carrying, that|which? you are holding|carrying,
        that|which? is? in your hand|gripper""",
    "the thing held": """
        what|whatever youre|your holding|carrying, what|whatever you are holding|carrying,
        whats|whatevers in your hand|gripper, what|whatever is in your hand|gripper""",
    **{
        f"{mover}{nth}": wordings.format(who=who, verb="moved|touched|handled|used")
        for mover, who in (("moved", "that|which? you"), ("shifted", "that|which? i"))
        for nth, wordings in (
            ("", "{who} have? {verb} earlier|today?, {who}ve {verb}, {who} {verb} a moment|minute ago"),
            (
                " nth 1",
                "{who} {verb} first, {who} first {verb}, {who} picked up first, {who} {verb} at the start",
            ),
            (" nth 2", "{who} {verb} second"),
            (
                " nth -1",
                """{who} {verb} last, {who} just|last {verb}, {who} {verb} most recently,
                {who} {verb} just now, {who} picked up last, {who} just|last picked up,
                {who} just put|set down""",
            ),
            (" which", "{who} just? put|placed|dropped|left|stuck"),
            (" nth 1 which in it", "{who} put|placed|dropped in there? first"),
            (" nth -1 which in it", "{who} put|placed|dropped in there? last"),
            (" stacked", "{who} stacked earlier?"),
            (" nth -1 stacked", "{who} just stacked, {who} stacked last"),
        )
    },
    "unmoved": """
        that|which? you havent|didnt moved|touched|move|touch yet?, that|which? you never moved|touched,
        that|which? you have not moved|touched yet?, that|which hasnt|havent been? moved|touched yet?""",
    "ago": "earlier, a moment|minute|while ago",
    "hidden": "hidden, that|which? you just? hid|covered up? earlier?, that|which? youve hidden|covered",
    "highlighted": """
        that|which is|are|was|were highlighted|marked|lit up?, highlighted|marked|lit,
        that|which has|have|had been highlighted|highlighteted|marked|lit up?,
        with|by a? white|bright area|areas|disc|discs|spot|spots,
        with|by a? white|bright area|areas|disc|discs|spot|spots on the table""",
    "visited": """
        that|which? it was previously? placed|put on|in, where it was previously? placed|put,
        that|which? it was on|in before|earlier?""",
    **{
        f"{side}press": f"""
            right|just|immediately? {word} the button was pressed,
            where it was previously|{edge}? placed|put right|immediately? {word} the button was pressed"""
        for side, word, edge in (("pre", "before", "last"), ("post", "after", "first"))
    },
    **{
        f"the nth {nth}": f"the {word}"
        for nth, word in (*enumerate(_ORDINALS.split(), start=1), (-1, "last"))
    },
    "holding": "that|which? holds|contains, that|which? is? holding|containing",
    "with": "with, using, that|which has, having",
    "is": "is|are hidden|hiding?, are both|all, was hidden|placed|before|earlier?, used to be",
    "all": "all, every single?, each",
    "all things": "everything",
    "all things which in": "the contents of",
    "other things": "everything|anything else",
    "things": "things|objects|items|stuff, anything, whatever is?, whatevers, whats, what is",
    "thing": "thing|object|item",
    "a": "a|an|any|either, a single",
    "a thing": "something",
    "a other": "another, 1|one more, a different",
    "other": "other, remaining, leftover",
    "other ones": "others, rest, remainder",
    "other of": "rest|remainder of",
    "the": "the, the filled|full|loaded",
    "that": "that|this, that|this|the same",
    "tower": "the|that|this whole? tower|stack|pile",
    "them": "them|those|these",
    "2": "a? pair|couple of",
    "left": "left|leftmost, left most|hand, far left",
    "right": "right|rightmost, right most|hand, far right",
    "middle": "middle|center|centre|central",
    "top": "top|topmost|upper|uppermost",
    "bottom": "bottom|lowest",
    "at top": "at the very? top",
    "at bottom": "on|at the very? bottom, at|as the base|bottom, on bottom",
    "up": "up, from? bottom to top, from? the? bottom up, in the air",
    "reversed": "from? top to bottom",
    "at left": "on|at the|your far? left hand? side?, furthest|farthest to? the? left",
    "at right": "on|at the|your far? right hand? side?, furthest|farthest to? the? right",
    "at middle": "in the middle|center|centre",
    "matching": """
        matching, corresponding, same color|colour|colored|coloured,
        of|with the|its|their same|matching|own color|colour, of its|their color|colour, by color|colour""",
    "the matching": "its|their matching|own, the same color|colour|colored|coloured",
    "1 times": "once",
    "2 times": "twice, twice in a row",
    "3 times": "thrice",
    "1 more times": "once more|again, one|1 more time",
    "times": "times|time|x|×, times in a row",
    "block": "block|cube|brick",
    "blocks": "blocks|cubes|bricks",
    "bowl": "bowl|dish",
    "bowls": "bowls|dishes",
    "tray": "tray|plate|platter",
    "trays": "trays|plates|platters",
    "bin": "bin, trash|waste|rubbish bin|can",
    "target": "target|marker|coaster|mat",
    "drawer": "drawer|cabinet, cabinet|cabinets drawer",
    "cup": "cup|mug",
    "cups": "cups|mugs",
    "table": "table top|surface?, tabletop, desk",
    "grey": "grey|gray",
    "purple": "purple|violet",
    "big": "big|large|huge",
    "bigger": "bigger|larger",
    "biggest": "biggest|largest",
    "small": "small|little|tiny",
    "smallest": "smallest|littlest|tiniest",
    "thin": "thin|slim|skinny",
    "round": "round|circular",
    "rectangular": "rectangular|oblong",
}
PLAIN = frozenset({
    *COLOR_WORDS, *FORMS, *(NOUNS.keys() - {NAME, NAMES}), ",", ".", "but", "of", "it", "one", "ones", "both",
    "last", "more", "than", "no", "for",
})  # fmt: skip

# These mean nothing at the start of a sentence; those of the second set only before a comma.
OPENERS = frozenset(
    {
        "so",
        "well",
        "good",
        "great",
        "nice",
        "perfect",
        "cool",
        "awesome",
        "excellent",
        "fine",
        "k",
        "lol",
        "haha",
    }
)
RETRACTIONS = frozenset({"no", "nope", "wait", "right", "job", "work", "done"})

THROWING = frozenset({"throw", "toss", "chuck", "dump"})  # these may also mean to discard, or to pour out

# These tell a sentence's mood.
INTERJECTIONS = frozenset(
    {",", "hi", "hello", "hey", "robot", "ok", "okay", "so", "and", "but", "now", "please"}
)
QUESTION_OPENERS = frozenset({
    "what", "whats", "where", "wheres", "which", "who", "why", "how", "is", "isnt", "are", "arent", "was",
    "were", "did", "does", "has", "any", "anything",
})  # fmt: skip
REPORTING = frozenset({"still", "already", "currently", "belongs", "belong"})  # where there is no verb
WAITING = frozenset({"wait", "until", "till", "when", "once", "after"})
# All that can be waited for without a check is the end of a show, as the operator's "go" marks that.
_SHOW_ENDS = """
    the all a and to of for while i im me my you youve they it its is are am be been being has have get gets
    got show shown showing video demo demonstration sequence cues cue colours colors cards lights cups cup
    shuffle shuffles shuffled shuffling swapped swapping mixed move moved moving around stop stops stopped
    still end ends ended finish finishes finished done over complete gone seen see them say go"""
SHOW_ENDS = frozenset(_SHOW_ENDS.split())

# A phrase about order is free-form, so it is found by its noun and grown over the words that may flank it.
ORDER_NOUNS = frozenset({"order", "sequence", "pattern"})
ORDER_OPENERS = frozenset({"in", "following", "matching", "using", "according", "per"})
ORDER_REVERSED = frozenset({"reverse", "reversed", "opposite", "inverse", "backwards", "backward"})
ORDER_RECALLED = frozenset({
    "same", "shown", "showed", "show", "saw", "see", "seen", "appeared", "appear", "displayed", "presented",
    "demonstrated", "flashed", "cued", "observed", "watched", "remembered", "indicated", "came", "colors",
    "colours", "color", "colour", "cards", "cues", "lights",
})  # fmt: skip
ORDER_ENDINGS = frozenset({"them", "you", "up", "earlier"})
ORDER_GLUE = frozenset({
    "the", "that", "this", "of", "as", "in", "to", "which", "they", "i", "were", "was", "are", "have", "just",
    "exact", "exactly", "correct", "right", "given",
})  # fmt: skip

_OFTEN_TYPED = (
    "the and put move place pick take stack swap into onto block blocks cube bowl tray table please "
    "empty remove cover uncover under everything back next left right beside behind tidy undo then with"
)
# A word of the first kind is often run together with one of the second: "ontop", "putthe".
_RUN_TOGETHER = (
    (*COLORS, "put", "move", "take", "pick", "the", "in", "on", "to", "of", "off", "out", "next", "thank"),
    (*COLORS, "the", "top", "front", "to", "of", "up", "it", "you", "block", "bowl", "tray", "cup"),
)
_NO_SLIPS = "sack pace tale reed dan nad brow"


@cache
def lexicon() -> dict[tuple[str, ...], str]:
    """Return every wording, spelled out, with the words that it is read as."""
    table: dict[tuple[str, ...], str] = {(word,): word for word in PLAIN}
    table |= {tuple(word.split()): str(value) for word, value in NUMBERS.items() if word != "one"}
    for meaning, wordings in WORDINGS.items():
        table |= dict.fromkeys(spell_out(wordings), meaning)
    return table


def spell_out(wordings: str) -> list[tuple[str, ...]]:
    """Return each run of words that an entry in the form of `WORDINGS` stands for."""
    ways = ([slot.replace("?", "|").split("|") for slot in way.split()] for way in wordings.split(","))
    runs = (tuple(filter(None, choice)) for slots in ways for choice in itertools.product(*slots))
    return [run for run in runs if run]


@cache
def misspellings() -> dict[str, str]:
    """Return the typos that have only one likely meaning, each with the words meant."""
    meant: dict[str, set[str]] = {}
    for word in (*COLOR_WORDS, *_OFTEN_TYPED.split()):
        for slip in slips(word):
            meant.setdefault(slip, set()).add(word)
    for pair in itertools.product(*_RUN_TOGETHER):
        meant.setdefault("".join(pair), set()).add(" ".join(pair))
    known = {*itertools.chain(*lexicon()), *_NO_SLIPS.split()}
    return {slip: words.pop() for slip, words in meant.items() if len(words) == 1 and slip not in known}
