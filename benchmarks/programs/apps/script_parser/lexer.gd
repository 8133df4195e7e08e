extends RefCounted
## Turns source text into tokens.

enum Type { NAME, KEYWORD, NUMBER, STRING, SYMBOL, END }

const KEYWORDS := ["let", "fn", "if", "else", "while", "return", "and", "or", "not", "true", "false"]
const PAIRS := ["==", "!=", "<=", ">=", "+=", "-="]
const SINGLES := "+-*/%<>=(){}[],;."
const ESCAPES := {"n": "\n", "t": "\t"}

var errors: Array[String] = []

var _source := ""
var _position := 0
var _line := 1


class Token:
	var type: Type
	var text: String
	var line: int

	func _init(p_type: Type, p_text: String, p_line: int) -> void:
		type = p_type
		text = p_text
		line = p_line

	func _to_string() -> String:
		return "the end" if type == Type.END else "'%s'" % text


func tokenise(source: String) -> Array[Token]:
	_source = source
	_position = 0
	_line = 1
	var tokens: Array[Token] = []
	while _position < _source.length():
		var character := _peek()
		match character:
			" ", "\t":
				_position += 1
			"\n":
				_line += 1
				_position += 1
			"#":
				while _peek() != "\n" and _peek() != "":
					_position += 1
			'"':
				tokens.append(_read_string())
			_:
				var token := _read_token(character)
				if token:
					tokens.append(token)
	tokens.append(Token.new(Type.END, "", _line))
	return tokens


func _read_token(character: String) -> Token:
	var start := _position
	if _is_digit(character):
		while _is_digit(_peek()) or (_peek() == "." and _is_digit(_peek(1))):
			_position += 1
		return Token.new(Type.NUMBER, _source.substr(start, _position - start), _line)
	if _is_letter(character):
		while _is_letter(_peek()) or _is_digit(_peek()):
			_position += 1
		var word := _source.substr(start, _position - start)
		return Token.new(Type.KEYWORD if word in KEYWORDS else Type.NAME, word, _line)
	var pair := _source.substr(start, 2)
	if pair in PAIRS:
		_position += 2
		return Token.new(Type.SYMBOL, pair, _line)
	_position += 1
	if SINGLES.contains(character):
		return Token.new(Type.SYMBOL, character, _line)
	errors.append("line %d: stray '%s'" % [_line, character])
	return null


func _read_string() -> Token:
	var text := ""
	_position += 1
	while _peek() != '"':
		if _peek() == "\n" or _peek() == "":
			errors.append("line %d: unterminated string" % _line)
			return Token.new(Type.STRING, text, _line)
		if _peek() == "\\":
			_position += 1
			text += ESCAPES.get(_peek(), _peek())
		else:
			text += _peek()
		_position += 1
	_position += 1
	return Token.new(Type.STRING, text, _line)


func _peek(offset := 0) -> String:
	return _source[_position + offset] if _position + offset < _source.length() else ""


func _is_digit(character: String) -> bool:
	return character >= "0" and character <= "9"


func _is_letter(character: String) -> bool:
	return (character >= "a" and character <= "z") or (character >= "A" and character <= "Z") or character == "_"
