//! Parses expressions and selectors by recursive descent, from the lowest precedence to the highest.

use super::lexer::{Kind, Unit};
use super::{Cursor, Name};
use crate::Span;
use crate::catalog::{Binary, Comparison, Relation};
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::problem::{Problem, Res};

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub form: Form<'a>,
    pub span: Span,
    height: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Form<'a> {
    Number(f64),
    Duration(f64, Unit),
    Name(&'a str),
    Field(Box<Node<'a>>, Name<'a>),
    Call(Name<'a>, Vec<Node<'a>>),
    /// `tagged Tag`, as an argument.
    Tagged(Box<Node<'a>>),
    /// `pick Sheet by COLUMN`
    Pick(Name<'a>, Box<Node<'a>>),
    Negate(Box<Node<'a>>),
    Not(Box<Node<'a>>),
    Binary(Operator, Box<Node<'a>>, Box<Node<'a>>),
    Selector(Box<Selection<'a>>),
    /// `X, Y[, Z]`
    Coordinates(Vec<Node<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Or,
    And,
    Compare(Comparison),
    Arithmetic(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rank {
    All,
    Random,
    Lowest,
    Highest,
}

#[derive(Clone, Debug)]
pub(crate) struct Selection<'a> {
    pub rank: Rank,
    pub count: Option<Node<'a>>,
    pub dead: bool,
    pub relation: Relation,
    /// The clauses are in the order written, and each kind appears at most once.
    pub clauses: Vec<(Clause, Vec<Node<'a>>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Clause {
    Of,
    Within,
    Cone,
    Line,
    Where,
    By,
}

const COMPARISONS: [(&str, Comparison); 6] = [
    ("=", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];
const RANKS: [(&str, Rank); 4] =
    [("all", Rank::All), ("random", Rank::Random), ("lowest", Rank::Lowest), ("highest", Rank::Highest)];
pub(crate) const RELATIONS: [(&str, Relation); 3] =
    [("enemies", Relation::Enemies), ("allies", Relation::Allies), ("others", Relation::Others)];
/// Words that stand between values. Such a word is a name only where no value follows it.
const PREPOSITIONS: [&str; 11] = ["to", "from", "at", "of", "by", "for", "on", "with", "within", "where", "else"];
const SPELLED_UNITS: [(&str, &[&str]); 5] = [
    ("t", &["t", "tick", "ticks"]),
    ("ms", &["ms", "milliseconds"]),
    ("s", &["s", "sec", "secs", "second", "seconds"]),
    ("m", &["m", "mins", "minute", "minutes"]),
    ("h", &["h", "hour", "hours"]),
];

impl<'a> Node<'a> {
    fn new(form: Form<'a>, span: Span) -> Res<Self> {
        let below = match &form {
            Form::Number(_) | Form::Duration(..) | Form::Name(_) => None,
            Form::Field(node, _) | Form::Tagged(node) | Form::Pick(_, node) | Form::Negate(node) | Form::Not(node) => {
                Some(node.height)
            }
            Form::Binary(_, left, right) => Some(left.height.max(right.height)),
            Form::Call(_, nodes) | Form::Coordinates(nodes) => nodes.iter().map(|node| node.height).max(),
            Form::Selector(selection) => {
                let clauses = selection.clauses.iter().flat_map(|(_, nodes)| nodes);
                clauses.chain(&selection.count).map(|node| node.height).max()
            }
        };
        let height = below.unwrap_or(0) + 1;
        if height > MAX_EXPRESSION_DEPTH { Err(Self::too_deep(span)) } else { Ok(Self { form, span, height }) }
    }

    pub fn too_deep(span: Span) -> Problem {
        Problem::new(span, format!("this expression is more than {MAX_EXPRESSION_DEPTH} levels deep"))
            .help("each operator is a level: work part of it out in a `let` or a stat of its own")
    }

    pub fn name(&self) -> Option<Name<'a>> {
        if let Form::Name(text) = self.form { Some(Name { text, span: self.span }) } else { None }
    }

    pub fn decimal_comma(span: Span) -> Problem {
        Problem::new(span, "this looks like a decimal comma, or a comma between thousands")
            .help("write 1.5 with a point and 1000 with no mark; between two values, put a space after the comma")
    }
}

impl<'a> From<Name<'a>> for Node<'a> {
    fn from(name: Name<'a>) -> Self {
        Self { form: Form::Name(name.text), span: name.span, height: 1 }
    }
}

impl<'a> Cursor<'a> {
    pub fn expr(&mut self) -> Res<Node<'a>> {
        Parser::new(self).or()
    }

    /// Reads a value with no operator in it, for places where values stand side by side.
    pub fn operand(&mut self) -> Res<Node<'a>> {
        Parser::new(self).postfix()
    }

    /// Reads a name that is not a call, even if a parenthesis follows it.
    pub fn bare(&mut self, what: &str) -> Res<Node<'a>> {
        self.name(what).map(Node::from)
    }

    /// Reads a declaration's name, or a value that computes one.
    pub fn reference(&mut self, what: &str) -> Res<Node<'a>> {
        let is_computed = self.word() == "(" || self.is_word(0) && matches!(self.peek(1), "(" | ".") || self.at_pick();
        if is_computed { self.operand() } else { self.bare(what) }
    }

    /// A value may be named `pick` too, and these are the words that can then stand between it and `by`.
    fn at_pick(&self) -> bool {
        let follows_value = self.peek(1) == "applied" || RELATIONS.iter().any(|(word, _)| *word == self.peek(1));
        self.word() == "pick" && self.is_word(1) && self.peek(2) == "by" && !follows_value
    }

    /// An expression, or `X, Y[, Z]`.
    pub fn position(&mut self) -> Res<Node<'a>> {
        let start = self.here();
        let mut nodes = Parser::new(self).list()?;
        if nodes.len() == 1 { Ok(nodes.remove(0)) } else { Node::new(Form::Coordinates(nodes), self.since(start)) }
    }

    pub fn comparison(&mut self) -> Res<Comparison> {
        self.one_of(&COMPARISONS)
    }

    pub fn at_selector(&self) -> bool {
        let is_relation = |ahead| self.peek(ahead) == "dead" || RELATIONS.iter().any(|(w, _)| *w == self.peek(ahead));
        match (self.word(), self.kind(1)) {
            ("all", Some(Kind::Word)) => self.starts_value(1),
            ("random" | "lowest" | "highest", Some(Kind::Number(_))) => true,
            ("random" | "lowest" | "highest", Some(Kind::Word)) => self.starts_value(1),
            ("random" | "lowest" | "highest", _) if self.peek(1) == "(" => {
                let mut depth = 0;
                let close = self.left()[1..].iter().position(|token| {
                    depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                    depth == 0
                });
                close.is_some_and(|close| is_relation(close + 2))
            }
            _ => false,
        }
    }

    fn starts_value(&self, ahead: usize) -> bool {
        match self.kind(ahead) {
            Some(Kind::Word) => !PREPOSITIONS.contains(&self.peek(ahead)) && !matches!(self.peek(ahead), "and" | "or"),
            Some(Kind::Number(_) | Kind::Duration(..)) => true,
            _ => false,
        }
    }
}

struct Parser<'c, 'a> {
    c: &'c mut Cursor<'a>,
    depth: usize,
    /// Whether a comma may follow the value being read.
    in_list: bool,
}

type Rule<'c, 'a, T> = fn(&mut Parser<'c, 'a>) -> Res<T>;

impl<'c, 'a> Parser<'c, 'a> {
    fn new(c: &'c mut Cursor<'a>) -> Self {
        Self { c, depth: 0, in_list: false }
    }

    fn nested<T>(&mut self, rule: Rule<'c, 'a, T>) -> Res<T> {
        if self.depth >= MAX_EXPRESSION_DEPTH {
            return Err(Node::too_deep(self.c.here()));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn chain(&mut self, operators: &[(&str, Operator)], operand: Rule<'c, 'a, Node<'a>>) -> Res<Node<'a>> {
        let start = self.c.here();
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|(text, _)| *text == self.c.word()) {
            self.c.skip();
            left = operand(self).and_then(|right| self.join(start, operator, left, right))?;
        }
        Ok(left)
    }

    fn join(&self, start: Span, operator: Operator, left: Node<'a>, right: Node<'a>) -> Res<Node<'a>> {
        Node::new(Form::Binary(operator, left.into(), right.into()), self.c.since(start))
    }

    fn prefixed(&mut self, form: fn(Box<Node<'a>>) -> Form<'a>, operand: Rule<'c, 'a, Node<'a>>) -> Res<Node<'a>> {
        let start = self.c.take().span;
        Node::new(form(self.nested(operand)?.into()), self.c.since(start))
    }

    fn or(&mut self) -> Res<Node<'a>> {
        self.chain(&[("or", Operator::Or)], Self::and)
    }

    fn and(&mut self) -> Res<Node<'a>> {
        self.chain(&[("and", Operator::And)], Self::not)
    }

    fn not(&mut self) -> Res<Node<'a>> {
        if self.c.word() == "not" { self.prefixed(Form::Not, Self::not) } else { self.comparison() }
    }

    fn comparison(&mut self) -> Res<Node<'a>> {
        let next = |c: &Cursor| COMPARISONS.iter().find(|(text, _)| *text == c.word()).map(|(_, found)| *found);
        let start = self.c.here();
        let left = self.sum()?;
        let Some(comparison) = next(self.c) else { return Ok(left) };
        self.c.skip();
        let right = self.sum()?;
        if next(self.c).is_some() {
            return Err(Problem::new(self.c.here(), "comparisons do not chain").help("write `a < b and b < c`"));
        }
        self.join(start, Operator::Compare(comparison), left, right)
    }

    fn sum(&mut self) -> Res<Node<'a>> {
        let operators = [("+", Operator::Arithmetic(Binary::Add)), ("-", Operator::Arithmetic(Binary::Subtract))];
        self.chain(&operators, Self::product)
    }

    fn product(&mut self) -> Res<Node<'a>> {
        let operators = [("*", Operator::Arithmetic(Binary::Multiply)), ("/", Operator::Arithmetic(Binary::Divide))];
        self.chain(&operators, Self::negation)
    }

    fn negation(&mut self) -> Res<Node<'a>> {
        if self.c.word() == "-" { self.prefixed(Form::Negate, Self::negation) } else { self.postfix() }
    }

    fn postfix(&mut self) -> Res<Node<'a>> {
        let start = self.c.here();
        let mut node = self.atom()?;
        while self.c.eat(".") {
            let field = self.c.name("a name after the `.`")?;
            node = Node::new(Form::Field(node.into(), field), self.c.since(start))?;
        }
        Ok(node)
    }

    fn atom(&mut self) -> Res<Node<'a>> {
        let word = self.c.word();
        let misplaced = matches!(word, "and" | "or" | "not" | "as" | "when")
            || PREPOSITIONS.contains(&word) && self.c.starts_value(1);
        match self.c.kind(0) {
            Some(Kind::Number(value)) => self.number(value),
            Some(Kind::Duration(value, unit)) => Node::new(Form::Duration(value, unit), self.c.take().span),
            Some(Kind::Word) if self.c.at_pick() => self.nested(Self::pick),
            Some(Kind::Word) if self.c.at_selector() => self.nested(Self::selector),
            Some(Kind::Word) if !misplaced && self.c.peek(1) == "(" => self.nested(Self::call),
            Some(Kind::Word) if !misplaced => self.c.bare("a value"),
            _ if word == "(" => self.nested(Self::parenthesised),
            _ => Err(self.c.unexpected("a value")),
        }
    }

    fn number(&mut self, value: f64) -> Res<Node<'a>> {
        let Name { text, span } = self.c.take();
        if let [comma, digits, ..] = self.c.left()
            && comma.text == ","
            && digits.span.start == span.end + 1
            && digits.text.starts_with(|c: char| c.is_ascii_digit())
            && !self.in_list
        {
            return Err(Node::decimal_comma(Span { end: digits.span.end, ..span }));
        }
        if let Some((unit, _)) = SPELLED_UNITS.iter().find(|(_, spellings)| spellings.contains(&self.c.word())) {
            let problem = Problem::new(self.c.here(), "a duration's unit is short, and follows its number directly");
            let whole = Span { end: self.c.here().end, ..span };
            return Err(problem.help(format!("write {text}{unit}")).fix(whole, format!("{text}{unit}")));
        }
        Node::new(Form::Number(value), span)
    }

    fn parenthesised(&mut self) -> Res<Node<'a>> {
        let start = self.c.take().span;
        let outer = std::mem::replace(&mut self.in_list, false);
        let node = self.or()?;
        self.in_list = outer;
        self.c.expect(")")?;
        Ok(if node.name().is_some() { node } else { Node { span: self.c.since(start), ..node } })
    }

    fn call(&mut self) -> Res<Node<'a>> {
        let name = self.c.take();
        self.c.skip();
        let arguments = if self.c.word() == ")" { Vec::new() } else { self.list()? };
        self.c.expect(")")?;
        Node::new(Form::Call(name, arguments), self.c.since(name.span))
    }

    fn list(&mut self) -> Res<Vec<Node<'a>>> {
        let outer = std::mem::replace(&mut self.in_list, true);
        let mut nodes = vec![self.argument()?];
        while self.c.eat(",") {
            nodes.push(self.argument()?);
        }
        self.in_list = outer;
        Ok(nodes)
    }

    fn argument(&mut self) -> Res<Node<'a>> {
        if self.c.word() != "tagged" || !self.c.is_word(1) {
            return self.or();
        }
        let start = self.c.take().span;
        Node::new(Form::Tagged(self.postfix()?.into()), self.c.since(start))
    }

    fn pick(&mut self) -> Res<Node<'a>> {
        let (start, sheet) = (self.c.take().span, self.c.take());
        self.c.skip();
        Node::new(Form::Pick(sheet, self.postfix()?.into()), self.c.since(start))
    }

    fn selector(&mut self) -> Res<Node<'a>> {
        let start = self.c.here();
        let rank = self.c.one_of(&RANKS)?;
        let count = if rank == Rank::All { None } else { Some(self.count()?) };
        let dead = self.c.eat("dead");
        let relation = self.c.one_of(&RELATIONS)?;
        let mut selection = Box::new(Selection { rank, count, dead, relation, clauses: Vec::new() });
        while let Some(clause) = self.clause(&selection)? {
            selection.clauses.push(clause);
        }
        Node::new(Form::Selector(selection), self.c.since(start))
    }

    fn count(&mut self) -> Res<Node<'a>> {
        if self.c.word() == "dead" || RELATIONS.iter().any(|(word, _)| *word == self.c.word()) {
            return Err(self.c.unexpected("how many to pick").help("put a number first, as in `lowest 1 allies`"));
        }
        self.postfix()
    }

    fn clause(&mut self, selection: &Selection) -> Res<Option<(Clause, Vec<Node<'a>>)>> {
        let lacks = |kinds: &[Clause]| !selection.clauses.iter().any(|(kind, _)| kinds.contains(kind));
        let lacks_area = lacks(&[Clause::Within, Clause::Cone, Clause::Line]);
        let ranked = matches!(selection.rank, Rank::Lowest | Rank::Highest);
        let kind = if lacks(&[Clause::Of]) && self.c.eat("of") {
            Clause::Of
        } else if lacks_area && self.c.eat("within") {
            Clause::Within
        } else if lacks_area && self.c.eat("in") {
            self.c.one_of(&[("cone", Clause::Cone), ("line", Clause::Line)])?
        } else if lacks(&[Clause::Where]) && self.c.eat("where") {
            Clause::Where
        } else if ranked && lacks(&[Clause::By]) && self.c.eat("by") {
            Clause::By
        } else {
            return Ok(None);
        };
        let mut nodes = match kind {
            Clause::Cone | Clause::Line => self.list()?,
            Clause::Of => vec![self.postfix()?],
            _ => vec![self.or()?],
        };
        if matches!(kind, Clause::Within | Clause::Cone | Clause::Line) {
            self.c.expect("of")?;
            nodes.push(self.postfix()?);
        }
        Ok(Some((kind, nodes)))
    }
}
