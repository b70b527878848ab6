// LABEL and FROM are replaced in the text: on 5.26 a label given as a parameter scans every node.

//: mark
UNWIND $rows AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)
USING INDEX p:Page(key)
WHERE CURRENT(d, $n)
SET d:$($label)

//: clear
MATCH (d:LABEL:Webdelta) REMOVE d:LABEL

//: move
CALL () { MATCH (d:LABEL:Webdelta) WHERE NOT d:FROM REMOVE d:LABEL }
CALL () { MATCH (d:FROM:Webdelta) WHERE NOT d:LABEL SET d:LABEL }
