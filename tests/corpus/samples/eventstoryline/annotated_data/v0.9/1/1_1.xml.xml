<Document doc_name="1_1.xml">
  <token t_id="1" sentence="0">Home</token>
  <token t_id="2" sentence="0">page</token>
  <token t_id="3" sentence="1">Crews</token>
  <token t_id="4" sentence="1">put</token>
  <token t_id="5" sentence="1">it</token>
  <token t_id="6" sentence="1">out</token>
  <token t_id="7" sentence="1">after</token>
  <token t_id="8" sentence="1">fire</token>
  <token t_id="9" sentence="1">and</token>
  <token t_id="10" sentence="1">rain</token>
  <Markables>
    <HUMAN_PART_PER m_id="1"><token_anchor t_id="3"/></HUMAN_PART_PER>
    <ACTION_OCCURRENCE m_id="2"><token_anchor t_id="4"/><token_anchor t_id="6"/></ACTION_OCCURRENCE>
    <ACTION_OCCURRENCE m_id="3"><token_anchor t_id="8"/></ACTION_OCCURRENCE>
    <NEG_ACTION_STATE m_id="4"><token_anchor t_id="10"/></NEG_ACTION_STATE>
    <ACTION_OCCURRENCE m_id="5" TAG_DESCRIPTOR="fire"/>
  </Markables>
</Document>
