"""The words that the offline reader knows. Any other word must be a part of a thing's description."""

# What a word or phrase says, and its wordings as a regular expression. The longest that fits is taken.
MEANINGS = {
    # What is asked for.
    "where": "where(abouts)?|location|position|locate|(cant |cannot )?find|looking for",
    "who": "who|whom|was (that|it|this) (you|me)( (who|that))?|whose doing",
    "when": "when|(at )?what time|how long ago|since when|how long( has it been| is it)? since",
    "duration": "how long|for how long",
    "often": "how (many|much) times?|how often|(the )?number of times|more than once|(the )?most( often)?",
    "many": "how (many|much)|(the |total )?number of|count( of)?",
    "why": "why|how come|how|what for",
    "what": "what|which( of)?|list|name",
    "evidence": (
        "sure|certain|confident|evidence|proof|prove|believe|guess(ing)?|assuming|assume|basis|based on"
        "|(how|why) (do |did |can |could )?you (even )?(know|tell|think|say)|makes you (think|say)"
    ),
    "change": "chang(e|es|ed)|different|differences?|new|happen(ed|ing)?|did i miss|(going|went) on",
    "missing": "missing|gone missing|disappear(ed)?|vanish(ed)?|lost|lost track of|unaccounted for",
    "history": (
        "history|timeline|story|journey|trace|movements|(happened|happen) (to|with)|(became|become) of"
        "|(all )?(the )?(different )?(places|locations)|everywhere"
    ),
    "see": "see|saw|seen|spot(ted)?|sighting|eyes on|visible|in (sight|view)|notice[d]?|observed?",
    "task": (
        "tasks?|jobs?|instructions?|commands?|requests?|(i )?(ask|asked|tell|told) you( to do| for)?"
        "|work(ed|ing on)?|summary|summari[sz]e|rundown|recap|up to|accomplish(ed)?|activity|busy"
        "|fail(ed|ures?)?|succeed(ed)?|successful(ly)?|finish(ed)?|completed?|(go|went|gone) wrong"
        "|(get|got) done"
    ),
    "did": "you( ever| just| been| all| get| got)* (do|did|done|doing)",
    "rule": (
        "rules?|allowed|supposed to|belongs?|meant to (go|be)|should (\\w+ ){1,3}(go|be)|told( you)? not to"
        "|to remember"
    ),
    "held": "holding|carrying|gripping|(in )?(your|the) (hand|gripper|claw)",
    "contents": "empty|clear|free|contents( of)?|(in|on|inside|under) it",
    "open": "open|ajar",
    "closed": "closed|shut",
    "describe": "colou?rs?|size|how (big|tall|large)|look like|describe",
    # What was done.
    "move": (
        "mov(e|es|ed|ing)|touch(ed|ing)?|handled?|shift(ed)?|mess(ed|ing)? with|disturb(ed)?|relocated?"
        "|tamper(ed)? with|interfered? with|rearranged?"
    ),
    "put": "put|puts|placed?|drop(ped)?|stack(ed)?|set|leave|left|add(ed)?",
    "pick": "pick(ed|ing)?|lift(ed)?|grab(bed)?|grasp(ed)?|held",
    "press": "press(ed)?|pushed|push",
    "take": "take|took|taken|removed?|emptied|cleared",
    "hide": "hide|hid|hidden|cover(ed)?",
    "hiding": "hiding|covering|hides|covers|contains?|holds?",
    "go": "go|goes|went|gone|get|got|gotten|end(ed)? up|come|came|land(ed)?",
    # Where to and where from.
    "in": "in|inside( of)?|into|within",
    "on": "on|onto|on (the )?top( of)?|atop",
    "under": "under(neath)?|beneath|below|(covered|hidden) (by|with)",
    "to": "to|with",
    "from": "from|out of|off( of)?|away from",
    "away": "away|out",
    "near": (
        "next to|beside|near(est|by)?( to)?|(close|closer|closest|adjacent) to|(farthest|furthest|far) from"
        "|((to|on) )?(the )?(left|right)( side)? of|(to|on) the (left|right)|left or right( of)?|behind"
        "|in front of|(which|what) side( of)?|how (far|close)|distance( between)?|relative to"
    ),
    # By whom.
    "robot": "you|yourself|the (robot|arm)",
    "me": "i|me",
    "other": (
        "(some|any)(one|body) (else|other than you|besides you|but you)|someone|somebody|(a )?(person|human)"
        "|people|humans|others|(rather than|not|and not) (by )?you"
    ),
    "anyone": "anyone|anybody|we",
    # When, unless a time is said.
    "first": (
        "(very )?first( time)?|originally|original|initially|(at|in) the (very )?(start|beginning)|at first"
        "|to (begin|start) with|start(ed)?( out| off)?|began|when (you|we) (started|began)"
    ),
    "last": "(very )?last( time)?|latest|most recent(ly)?|just( now)?|previous",
    "before": (
        "previously|earlier|used to be|before( that| this| then)?"
        "|before (you|it|i|someone)( was| got)? (moved|took|picked|touched)( it| them)?( up| there)?"
    ),
    "ever": "ever|at any (point|time)|at some point",
    "is": "is|are|am",
    "was": "was|were|been|did|had",
    "not": "not|never|isnt|arent|wasnt|werent|didnt|havent|hasnt|dont|doesnt|couldnt|cant",
    "unmoved": "stayed( put)?|untouched|unmoved|unchanged|(still )?where (you|i) left (it|them)",
    "or": "or",
    "": (
        "do|does|has|have|can|could|would|will|be|being|there|here|that|if|whether|by|at|about|for|up|down"
        "|around|right now|now|currently|current|at the moment|at present|still|exactly|actually|really"
        "|at all|so far|again|please|in total|total|altogether|all told|anywhere|for me|thanks|thank you"
        "|lately|recently|yet|already|anyway|roughly|sit|sits|sitting|lying|standing|resting|located|kept"
        "|hey|hi|hello|ok|okay|so|um|uh|hmm|robot|or not( yet)?|else|a (short|quick|brief)|then|even|now then"
        "|((can|could|would|will) you |would you mind )?(please )?(tell(ing)? me|remind me|let me know"
        "|show me|give me|check|confirm|say|explain)"
        "|(do|can|could) you (happen to )?(know( of| about)?|remember|recall|think)"
        "|any idea|(i (want|need|would like)|id like) to know|i wonder|i was wondering|i forgot"
        "|(while|when) (i was|we were|you were|you werent) (away|out|gone|not looking|looking|at lunch)"
        "|since i (left|was away)"
    ),
}
SPELLINGS = {
    "wheres": "where is", "whats": "what is", "whos": "who is", "whered": "where did", "whatd": "what did",
    "whatve": "what have", "youve": "you have", "youre": "you are", "theres": "there is", "thats": "that is",
    "its": "it is", "ive": "i have", "u": "you", "ya": "you", "r": "are", "ur": "your", "teh": "the",
    "wat": "what", "wich": "which", "wher": "where", "pls": "please", "plz": "please", "rn": "now",
}  # fmt: skip
# "After putting it there" is read as "after you put it there".
GERUNDS = {
    "putting": "put", "placing": "placed", "stacking": "stacked", "moving": "moved", "taking": "took",
    "picking": "picked", "pressing": "pressed", "hiding": "hid", "covering": "covered",
}  # fmt: skip

DETERMINERS = frozenset({"the", "my", "our", "your", "a", "an", "any", "all", "of", "both", "each", "every"})
ANYTHING = frozenset({
    "", "thing", "things", "one", "ones", "object", "objects", "item", "items", "stuff", "anything",
    "something", "everything",
})  # fmt: skip

# A clause that opens so is a question, or an order.
ASKING = (
    "(what|which|who|how|why)(?! about| not| dont| if)|(is|are)(?! it possible| you able)|isnt|arent|was|were"
    "|(where|when|since when) (is|are|was|were|did|has|had|have|can|do)|did|didnt|does|has"
    "|have (you|i|any\\w*)"
    "|do you(?! mind| think you)|list|count|any idea|i wonder|(i (want|need|would like)|id like) to know"
    "|((can|could|would|will) you |would you mind )?(please )?(tell(ing)? me|remind me|let me know)"
    "|(can|could) you (see|remember|recall|list)"
)
ORDERING = (
    "(can|could|would|will) you|(how|what) about|why (not|dont)|do you (mind|think you)|is it possible"
    "|(can|could|shall) we (put|move|get|have)|any chance you|mind \\w+ing|if (so|yes)"
    "|are you able|put|place|move|take|pick|grab|get|stack|unstack|swap|hide|cover|uncover|press|push|empty"
    "|open|close|shut"
    "|clear|tidy|undo|build|drop|set|bring|lift|hold|do (it|that|the)|dont|remember|forget|from now|always"
)
GREETING = "((hey|hi|hello|ok|okay|so|and|um|uh|hmm|now|then|robot|please|sorry) )*"
SUPPOSING = r"^(if|suppose|what if)\b|\bwould (i|we|happen)\b"
# A clause that opens so narrows the question, and may not be passed over.
NARROWING = (
    "before|after|when|while|since|until|unless|except|apart|aside|besides|other|not|excluding|ignoring"
    "|only|without|during"
)
