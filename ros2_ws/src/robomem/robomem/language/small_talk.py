"""The words of what is said around an order: remarks, reasons and roundabout ways to ask.

Each pattern is for one whole clause, in lower case and without apostrophes.
"""

# A remark has one of these words, and no others but `FILLING`. None names a thing, a motion or a place.
_REMARKS = """
    mess messy untidy cluttered chaos disaster game play playing fun trick magic peekaboo abracadabra tada
    challenge test testing easy simple tricky harder warm great good nice lovely brilliant perfect awesome
    excellent amazing wonderful beautiful fantastic neat sweet cool super better best star champ legend
    thanks thank cheers appreciate appreciated love helpful help favor favour idea bother trouble hurry rush
    morning afternoon evening howdy hiya greetings friend listen anyway anyhow btw fyi yay wow haha lol ugh
    bunch million phew huh eh fragile delicate favorite favourite done finished"""
_FILLING = """
    i im ive id we were weve you youre youve it its that thats this these things is are was be been am a an
    the of here there theres what such bit little lot quite very really pretty so too much looks looking look
    getting got have need could use some something lets try do doing start with keep for me my your us all and
    now up well ok okay oh hi hey hello robot job work stuff going sorry to time would like"""
REMARKS = frozenset(_REMARKS.split())
FILLING = frozenset(_FILLING.split())
IDIOMS = (
    r"(?:it is|its|they are|theyre|thats) in (?:the|my) way|by the way|while youre (?:at it|there)"
    r"|no (?:rush|hurry|pressure|worries|problem|big deal)|take your time"
    r"|if (?:thats|its) (?:ok|okay|alright)"
    r"|if its not too much trouble|(?:will|would|can|could) (?:you|ya)|(?:all|both) of them|you know what"
    r"|tell you what|here we go|there we go|(?:nice|good) one|(?:thatll|that will) (?:do|be all)"
    r"|sorry to (?:bother|trouble) you again|(?:were|im) going to need (?:it|them)"
    r"|(?:ill|well) need (?:it|them)"
)
# These only announce the order that follows, which they are matched with.
HEADINGS = (
    r"(?:(?:ok|okay|and|now|so|just|heres|for) )*(?:(?:an?|one|your|my) )?"
    r"(?:first|second|third|next|last|final|more|other|another|new|quick|small) "
    r"(?:thing|job|task|step|request|up|one(?!.*\b(?:it|them)\b))|step (?:one|two|three|\d)"
    r"|first things first|first off|(?:to|lets) (?:finish|wrap) (?:up|off)|last but not least|moving on"
    r"|(?:right|well|ok|okay|alright) then|lets (?:start|begin|get started|see)"
)
# These are about the last task if they come first. Later on they may take back what was just said.
COMPLAINTS = (
    r"(?:(?:no|oh|oops|hmm|ok|wait|actually) )*"
    r"(?:(?:thats |that is |that was )?not (?:quite )?(?:right|it|what i (?:wanted|meant|asked for))"
    r"|(?:thats |that is |that was )?(?:the )?wrong (?:one|block|place|spot|way)|(?:hold|hang) on(?: a sec)?"
    r"|that (?:was a mistake|was wrong|looks wrong|looks bad)|i dont like (?:it|that)(?: there)?|nah|oh no)"
)

# A reason or a purpose is free text, unless it has one of the words that may bind the order.
REASONS = (
    r"(?:because|cause|cos|cuz|since) .+|so (?:that )?(?:i|we) (?:can|could|have|know|get) .+"
    r"|so (?:that )?(?:its|it is|theyre|they are) (?:out of (?:the way|my way|sight)|safe|visible|tidy)"
    r"|so (?:that )?(?:theres|there is) (?:more )?(?:room|space)|i (?:want|need|would like) to see .+"
    r"|i need (?:it|them|the (?:room|space))"
)
_BINDING = """
    and but or then also too not no never dont doesnt isnt arent cant cannot wont shouldnt mustnt without
    except only instead rather if unless when whenever once until till while before after first last later
    tomorrow tonight soon yet wait minute minutes seconds hour hours always must should stay stays remain
    remains go goes belong belongs needs top bottom left right middle side twice times"""
BINDING = frozenset(_BINDING.split())

# These point a thing out, for the "it" of the order that follows.
TOPICS = (
    r"(?P<thing>.+?) (?:is|are|looks?) (?:in (?:the|my) way|bothering me|annoying me|my favou?rite"
    r"|(?:getting )?(?:too |a bit |so |pretty )?(?:crowded|cluttered|messy|lonely|a mess))",
    r"(?:(?:do|can) you |you )?see (?P<thing>(?:the|that) .+)",
    r"you (?:missed|forgot) (?P<thing>.+)",
    r"i need (?P<thing>the .+?)(?: back)?",
    r"(?:im|i am|were|we are) (?:done|finished) with (?P<thing>.+)",
)
SUGGESTING = r"(?:(?:would|do) (?:you|u) )?mind|(?:how|what) about|try"  # before a verb in "-ing"
REPHRASINGS = {
    r"i (?:dont|do not) want (.+) (?:in|on) (.+) any ?more": r"take \1 from \2",
    r"(.+) (?:shouldnt|should not) be (?:in|on) (the \w+)": r"take \1 from \2",
    r"(the .+) is for (.+)": r"\2 belongs in \1",
    r"(?:i think )?(.+) would (?:look|be) (?:nice|good|great|better) (.+)": r"put \1 \2",
    r"(.+)s (?:home|place|spot) is (?:in |on )?(the .+)": r"\1 belongs in \2",
    r"(the .+) is where (.+) (belongs?|lives?)": r"\2 \3 in \1",
    r"(the .+) (?:should|must|needs to) have (.+) (in|on) it": r"put \2 \3 \1",
    r"(?:there should be|i want|make sure (?:theres|there is)) nothing (?:in|on) (.+)": r"empty \1",
    r"make sure nothing is (?:in|on) (.+)": r"empty \1",
    r"(.*)\bwh(?:ich|at)ever (\w+) (is|are) (.+)": r"\1the \2 that \3 \4",
    r"(.*)\bthe (?:most recently|last) moved (\w+)(.*)": r"\1the \2 you moved last\3",
    r"(.* (?:blocks?|cubes?|ones?)) (?:left|remaining) ((?:in|on) .+)": r"\1 that is \2",
}
# These span two clauses, and are matched with the text as it was typed.
JOINED = {
    r", (?:(?:ok|okay|alright|got it|understood)\?|sorry[.!]*)$": ".",
    r"\bit, (the \w+(?: \w+)?),? i mean(?=[.!]*$)": r"\1",
    r"^is ([^?.]+?) ((?:in|on|under) [^?.]+|empty)\? if (?:so|yes|it is)\b": r"if \1 is \2",
    r"\b(?:change|update) the rule (?:for|about) ([\w ]+?) ?[,:-] (?:it|they) ": r"from now on \1 ",
}
